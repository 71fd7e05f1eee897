// Package objectstore runs a real S3 server, SeaweedFS, on loopback.
package objectstore

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"majordomo/internal/backup/storage"
	"majordomo/test/machine"
)

const (
	accessKey, secretKey = "tester", "tester-secret"
	identities           = `{"identities": [{"name": "tester", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": "` + accessKey + `", "secretKey": "` + secretKey + `"}]}]}`
)

// Start runs a server until the test ends, and returns the settings of its one bucket.
func Start(t testing.TB) storage.S3 {
	t.Helper()
	weed, dir := machine.Tool(t, "weed"), t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600))
	args := []string{
		"server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=256", "-volume.max=64", "-volume.minFreeSpace=64MiB", "-filer.localSocket=filer.sock",
		"-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock",
	}
	ports, err := freePorts(8)
	check(err)
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, fmt.Sprintf("-%s.port=%d", part, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", part, ports[2*i+1]))
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	check(err)
	defer log.Close()
	server := exec.CommandContext(t.Context(), weed, args...)
	server.Dir, server.Stdout, server.Stderr = dir, log, log
	check(server.Start())
	t.Cleanup(func() { _ = server.Wait() })

	address := fmt.Sprint("127.0.0.1:", ports[0])
	settings := storage.S3{Endpoint: "http://" + address, Bucket: "history", Region: "us-east-1", AccessKeyID: accessKey, SecretAccessKey: secretKey}
	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(accessKey, secretKey, ""), Region: settings.Region, MaxRetries: 1})
	check(err)
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		_ = client.MakeBucket(t.Context(), settings.Bucket, minio.MakeBucketOptions{}) // The upload shows whether it worked.
		if _, err = client.PutObject(t.Context(), settings.Bucket, "ready", strings.NewReader("ready"), 5, minio.PutObjectOptions{}); err == nil {
			return settings
		}
		if time.Now().After(deadline) {
			output, _ := os.ReadFile(log.Name())
			t.Fatalf("SeaweedFS did not start: %v\n%s", err, output)
		}
	}
}

func freePorts(count int) (ports []int, err error) {
	for range count {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}
