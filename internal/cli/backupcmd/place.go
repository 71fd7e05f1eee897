package backupcmd

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"majordomo/internal/backup"
	"majordomo/internal/backup/control"
	"majordomo/internal/cli/cluster"
	"majordomo/internal/cli/command"
)

const (
	maxKeyFile = 64 << 10
	// gcPercent is low because the list of files is nearly all of the heap, and stays alive.
	gcPercent = 30
)

// place is where a command works: in a pod, or on the home and store that flags name.
type place struct {
	connection        *cluster.Flags
	needsHome, writes bool

	flags                *pflag.FlagSet
	home, store, keyFile string
	options              backup.Options
	retention            backup.Retention
}

func (p *place) addFlags(cmd *cobra.Command) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVar(&p.store, "store", "", "the store: a directory or s3://BUCKET/PREFIX")
	flags.StringVar(&p.options.Owner, "owner", "", "the `namespace/name` of the Jenkins resource that owns the store")
	flags.StringVar(&p.keyFile, "key-file", "", "the `file` with the store's key, or - for standard input")
	if p.needsHome {
		flags.StringVar(&p.home, "home", "", "the Jenkins home `directory`")
	}
	if p.writes {
		defaults := backup.DefaultRetention()
		flags.BoolVar(&p.options.Encrypt, "encrypt", false, "encrypt everything, not only Jenkins' key files")
		flags.IntVar(&p.retention.Last, "keep-last", defaults.Last, "keep this many of the newest snapshots")
		flags.IntVar(&p.retention.Hourly, "keep-hourly", defaults.Hourly, "keep one snapshot for each of this many hours")
		flags.IntVar(&p.retention.Daily, "keep-daily", defaults.Daily, "keep one snapshot for each of this many days")
	}
	p.flags = flags
	cmd.Flags().AddFlagSet(flags)
}

func (p *place) open(cmd *cobra.Command, args []string) (control.History, error) {
	if len(args) == 0 {
		return p.openLocal(cmd)
	}
	var misplaced error
	p.flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			misplaced = command.Usagef("--%s does not go with a NAME, whose resource has the settings; give one or the other", flag.Name)
		}
	})
	if misplaced != nil {
		return nil, misplaced
	}
	return connect(cmd.Context(), p.connection, args[0])
}

func (p *place) openLocal(cmd *cobra.Command) (_ control.History, err error) {
	switch {
	case p.store == "":
		return nil, command.Usagef("give the NAME of a Jenkins, or --store")
	case p.needsHome && p.home == "":
		return nil, command.Usagef("--store needs --home, the Jenkins home directory")
	case p.options.Encrypt && p.keyFile == "":
		return nil, command.Usagef("--encrypt needs --key-file; `majordomo backup key` makes a key")
	case p.writes && (p.retention.Last < 1 || p.retention.Hourly < 0 || p.retention.Daily < 0):
		return nil, command.Usagef("--keep-last must be at least 1, and --keep-hourly and --keep-daily at least 0")
	}
	options := p.options
	options.ReadAnyOwner = options.Owner == ""
	if options.Dir, options.S3, err = parseStore(p.store); err != nil {
		return nil, err
	}
	if options.Key, err = readKey(cmd, p.keyFile); err != nil {
		return nil, err
	}
	store, err := backup.Open(options)
	return local{Store: store, home: p.home, archives: options.Dir, retention: p.retention}, explain(err)
}

func parseStore(store string) (dir string, s3 *backup.S3, err error) {
	scheme, rest, isURL := strings.Cut(store, "://")
	switch {
	case !isURL:
		return store, nil, nil
	case !strings.EqualFold(scheme, "s3"):
		return "", nil, command.Usagef("--store must be a directory or s3://BUCKET/PREFIX; a server's address goes in AWS_ENDPOINT_URL")
	}
	s3 = &backup.S3{
		Endpoint:    cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")),
		Region:      cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		AccessKeyID: os.Getenv("AWS_ACCESS_KEY_ID"), SecretAccessKey: os.Getenv("AWS_SECRET_ACCESS_KEY"), SessionToken: os.Getenv("AWS_SESSION_TOKEN"),
	}
	s3.Bucket, s3.Prefix, _ = strings.Cut(rest, "/")
	if strings.ContainsAny(s3.Bucket, ":@") && strings.Contains(rest, "@") { // Not quoted, since it holds a secret.
		return "", nil, command.Usagef("--store takes no login; put it in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	if file := os.Getenv("AWS_CA_BUNDLE"); file != "" {
		if s3.CABundle, err = os.ReadFile(file); err != nil {
			return "", nil, fmt.Errorf("AWS_CA_BUNDLE: %w", err)
		}
	}
	return "", s3, nil
}

func readKey(cmd *cobra.Command, path string) (string, error) {
	if path == "" {
		return "", nil
	}
	if strings.Contains(path, "AGE-SECRET-KEY-1") { // The error of opening it would print it.
		return "", command.Usagef("--key-file takes a file's name, not the key; pass the key on standard input with --key-file -")
	}
	file, err := command.Open(cmd, path)
	if err != nil {
		return "", fmt.Errorf("--key-file: %w", err)
	}
	defer file.Close()
	key, err := io.ReadAll(io.LimitReader(file, maxKeyFile))
	if err == nil && len(key) == 0 {
		err = fmt.Errorf("--key-file %s is empty; `majordomo backup key` makes a key", path)
	}
	return string(key), err
}

// local is a home and a store that this process reaches itself.
type local struct {
	*backup.Store
	home, archives string
	retention      backup.Retention
}

func (l local) Create(ctx context.Context) (result backup.SnapshotResult, err error) {
	if err := backup.CheckHome(l.home); err != nil {
		return result, err
	}
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	writer, err := l.Claim(ctx, "")
	if err != nil {
		return result, err
	}
	result, err = writer.Snapshot(ctx, l.home, nil)
	// Also after a failure, since pruning is what frees a full volume.
	if _, failure := writer.Maintain(ctx, l.retention); err == nil && failure != nil {
		err = fmt.Errorf("snapshot %d is safe, but pruning older ones failed: %w", result.Snapshot.ID, failure)
	}
	return result, err
}

func (l local) Restore(ctx context.Context, request control.RestoreRequest) (backup.RestoreResult, error) {
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	return l.Store.Restore(ctx, l.home, request.Options(l.archives))
}
