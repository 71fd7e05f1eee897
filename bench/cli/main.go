// Command cli times validate and render as whole commands, start-up included.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"sigs.k8s.io/yaml"

	"majordomo/bench/figure"
	"majordomo/deploy"
)

// resource is as long as the typical one in public repositories.
const resource = `---
apiVersion: jenkins.io/v1alpha2
kind: Jenkins
metadata:
  name: team-%[1]d
  namespace: ci
spec:
  configurationAsCode:
    configurations:
      - name: casc-%[1]d
    secret:
      name: values-%[1]d
  service:
    type: NodePort
    port: 8080
  master:
    basePlugins:
      - {name: configuration-as-code, version: "2037.v8e5349845172"}
      - {name: git, version: "5.9.0"}
      - {name: job-dsl, version: "1.93"}
      - {name: kubernetes, version: "4423.vb_59f230b_ce53"}
      - {name: kubernetes-credentials-provider, version: "1.303.vdfcf47fb_b_fef"}
      - {name: workflow-aggregator, version: "608.v67378e9d3db_1"}
    containers:
      - name: jenkins-master
        image: jenkins/jenkins:2.541.1-lts
        imagePullPolicy: Always
        env:
          - name: TEAM
            value: team-%[1]d
        livenessProbe:
          httpGet: {path: /login, port: http, scheme: HTTP}
          initialDelaySeconds: 80
          failureThreshold: 12
        readinessProbe:
          httpGet: {path: /login, port: http, scheme: HTTP}
          initialDelaySeconds: 30
        resources:
          limits: {cpu: 1500m, memory: 3Gi}
          requests: {cpu: "1", memory: 500Mi}
  seedJobs:
    - id: jobs
      targets: "cicd/jobs/*.jenkins"
      repositoryBranch: main
      repositoryUrl: https://git.example.com/team-%[1]d/jobs.git
`

// linear is what ten times the work may take, with a tenth for noise.
const linear = 11

func main() {
	log.SetFlags(0)
	majordomo := flag.String("majordomo", "bin/majordomo", "the program")
	kubeconform := flag.String("kubeconform", "", "a peer, which checks the same files against the CRD's schema")
	flag.Parse()
	folder, err := os.MkdirTemp("", "bench-cli")
	check(err)
	defer os.RemoveAll(folder)

	type contender struct {
		name string
		argv []string
	}
	contenders := []contender{
		{"`validate`", []string{*majordomo, "validate", "-f"}},
		{"`render`", []string{*majordomo, "render", "-f"}},
		{"`render -o json`", []string{*majordomo, "render", "-o", "json", "-f"}},
	}
	if *kubeconform != "" {
		contenders = append(contenders, contender{"kubeconform", []string{*kubeconform, "-strict", "-schema-location", writeSchema(folder)}})
	}

	// milliseconds holds each command's median, by the number of resources.
	milliseconds := map[string]map[int]float64{}
	for _, c := range contenders {
		milliseconds[c.name] = map[int]float64{}
	}
	for _, size := range []struct{ resources, runs int }{{1, 31}, {1000, 3}, {10000, 1}} {
		var text strings.Builder
		for i := range size.resources {
			fmt.Fprintf(&text, resource, i)
		}
		file := filepath.Join(folder, "resources.yaml")
		check(os.WriteFile(file, []byte(text.String()), 0o600))

		// Taking turns spreads the machine's other load evenly.
		samples := make([][]sample, len(contenders))
		for range size.runs {
			for i, c := range contenders {
				samples[i] = append(samples[i], measure(append(c.argv, file)))
			}
		}
		for i, c := range contenders {
			slices.SortFunc(samples[i], func(a, b sample) int { return int(a.wall - b.wall) })
			median := samples[i][size.runs/2]
			milliseconds[c.name][size.resources] = median.wall.Seconds() * 1000
			fmt.Printf("%s of %d: %d ms, CPU %d ms, %d MiB\n", c.name, size.resources, median.wall.Milliseconds(), median.cpu.Milliseconds(), median.kibibytes>>10)
		}
	}
	for _, command := range []string{"`validate`", "`render`"} {
		took := milliseconds[command]
		figure.Within(command+" of one resource", "ms", took[1], 100)
		figure.Within(command+" of 10,000 resources, over 1,000", "×", took[10000]/took[1000], linear)
	}
	if *kubeconform != "" {
		for _, size := range []int{1, 10000} {
			figure.Beside(fmt.Sprintf("`validate` of %d", size), "ms", milliseconds["`validate`"][size], "kubeconform", milliseconds["kubeconform"][size], 2)
		}
	}
}

type sample struct {
	wall, cpu time.Duration
	kibibytes int64
}

func measure(argv []string) sample {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stderr = os.Stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		log.Fatalf("%s: %v", cmd, err)
	}
	state := cmd.ProcessState
	return sample{time.Since(start), state.UserTime() + state.SystemTime(), state.SysUsage().(*syscall.Rusage).Maxrss}
}

func writeSchema(folder string) string {
	text, err := deploy.CRDs.ReadFile("crds/jenkins.io_jenkins.yaml")
	check(err)
	var crd struct {
		Spec struct {
			Versions []struct{ Schema map[string]json.RawMessage }
		}
	}
	check(yaml.Unmarshal(text, &crd))
	file := filepath.Join(folder, "schema.json")
	check(os.WriteFile(file, crd.Spec.Versions[0].Schema["openAPIV3Schema"], 0o600))
	return file
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
