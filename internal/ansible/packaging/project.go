package packaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"sigs.k8s.io/yaml"

	"majordomo/internal/image"
)

var errNeedsEngine = errors.New("needs a container engine; remove it, or build with docker or podman")

// A Project is an operator's folder. Its image is what its Dockerfile describes, as long as that
// only copies files, sets values and installs collections.
type Project struct {
	Folder string
	// Base replaces the Dockerfile's FROM: a reference, or an archive.
	Base string
	// Collections are folders that stand in for what ansible-galaxy would fetch.
	Collections []string
	// Scratch is an empty folder, which must stay until the image has been written.
	Scratch string
}

// Image builds the project for one architecture.
func (p Project) Image(ctx context.Context, architecture string, pack image.Packer) (v1.Image, error) {
	dockerfile := filepath.Join(p.Folder, "Dockerfile")
	if older := filepath.Join(p.Folder, "build", "Dockerfile"); !exists(dockerfile) && exists(older) {
		dockerfile = older
	}
	file, err := os.Open(dockerfile)
	if err != nil {
		return nil, fmt.Errorf("%w; run this in the project's folder, or start one with `majordomo ansible init`", err)
	}
	defer file.Close()
	steps, err := readDockerfile(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dockerfile, err)
	}
	if ignore := filepath.Join(p.Folder, ".dockerignore"); exists(ignore) {
		return nil, fmt.Errorf("%s %w", ignore, errNeedsEngine)
	}
	b := &builder{Project: p, architecture: architecture, scope: scope{variables: map[string]string{}}}
	for _, step := range steps {
		if err := b.apply(ctx, step); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", dockerfile, step.line, err)
		}
	}
	if b.base == nil {
		return nil, fmt.Errorf("%s has no FROM; start it with FROM %s", dockerfile, BaseName())
	}
	layer, err := pack(b.files...)
	if err != nil {
		return nil, err
	}
	return image.Build(b.base, func(config *v1.Config) { *config = b.config }, layer)
}

type builder struct {
	Project
	scope
	architecture string
	base         v1.Image
	config       v1.Config
	files        []image.File
}

func (b *builder) apply(ctx context.Context, step instruction) error {
	words, err := b.words(step.rest)
	switch {
	case err != nil:
		return err
	case len(words) == 0:
		return fmt.Errorf("%s has no arguments; complete it or remove it", step.verb)
	case b.base == nil && step.verb != "ARG" && step.verb != "FROM":
		return fmt.Errorf("%s comes before FROM; move it down", step.verb)
	}
	switch step.verb {
	case "FROM":
		return b.from(ctx, words)
	case "COPY":
		return b.copy(words)
	case "RUN":
		return b.run(ctx, strings.Join(words, " "))
	case "ARG", "ENV", "LABEL":
		for _, pair := range pairs(words) {
			b.set(step.verb, pair[0], pair[1])
		}
	case "USER":
		b.config.User = words[0]
	case "WORKDIR":
		b.config.WorkingDir = b.inImage(words[0])
	default:
		return fmt.Errorf("%s %w", step.verb, errNeedsEngine)
	}
	return nil
}

func (b *builder) from(ctx context.Context, words []string) (err error) {
	if b.base != nil || strings.HasPrefix(words[0], "--") {
		return fmt.Errorf("this FROM %w", errNeedsEngine)
	}
	source := cmp.Or(b.Base, words[0])
	if b.base, err = image.Base(ctx, source, b.architecture); err != nil {
		return fmt.Errorf("%w\nname the base image in FROM, or an archive of it with --base; `make ansible-image` in Majordomo's source builds one", err)
	}
	file, err := b.base.ConfigFile()
	if err != nil {
		return err
	}
	if file.Architecture != b.architecture {
		return fmt.Errorf("%s is for %s; use another base, or --arch %[2]s", source, file.Architecture)
	}
	b.config = *file.Config.DeepCopy()
	for _, variable := range b.config.Env {
		name, value, _ := strings.Cut(variable, "=")
		b.variables[name] = value
	}
	return nil
}

func (b *builder) set(verb, name, value string) {
	switch verb {
	case "ARG":
		b.variables[name] = cmp.Or(b.variables[name], value)
	case "ENV":
		b.variables[name] = value
		b.config.Env = append(slices.DeleteFunc(b.config.Env, func(old string) bool { return strings.HasPrefix(old, name+"=") }), name+"="+value)
	default:
		if b.config.Labels == nil {
			b.config.Labels = map[string]string{}
		}
		b.config.Labels[name] = value
	}
}

func (b *builder) inImage(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join("/", b.config.WorkingDir, name)
}

func (b *builder) copy(words []string) error {
	if strings.HasPrefix(words[0], "--") {
		return fmt.Errorf("COPY %s %w", words[0], errNeedsEngine)
	}
	if len(words) < 2 {
		return errors.New("COPY has no destination; add one")
	}
	last := words[len(words)-1]
	destination := b.inImage(last)
	intoFolder := strings.HasSuffix(last, "/") || len(words) > 2 || destination == home || destination == b.inImage(".")
	for _, pattern := range words[:len(words)-1] {
		sources, _ := filepath.Glob(filepath.Join(b.Folder, path.Clean("/"+pattern)))
		if len(sources) == 0 {
			return fmt.Errorf("the project has no %s; create it, or remove this line", pattern)
		}
		for _, source := range sources {
			// A folder's content is copied, not the folder: the home keeps its owner and mode.
			if entries, err := os.ReadDir(source); err == nil {
				for _, entry := range entries {
					b.add(path.Join(destination, entry.Name()), filepath.Join(source, entry.Name()))
				}
			} else if intoFolder {
				b.add(path.Join(destination, filepath.Base(source)), source)
			} else {
				b.add(destination, source)
			}
		}
	}
	return nil
}

func (b *builder) add(destination, source string) {
	b.files = append(b.files, image.File{Path: destination, From: source})
}

var installsCollections = regexp.MustCompile(`^ansible-galaxy collection install -r (\S+)( && chmod -R \S+ \S+/\.ansible)?$`)

func (b *builder) run(ctx context.Context, command string) error {
	match := installsCollections.FindStringSubmatch(command)
	if match == nil {
		return fmt.Errorf("a RUN other than `ansible-galaxy collection install -r FILE` %w", errNeedsEngine)
	}
	i := slices.IndexFunc(b.files, func(file image.File) bool { return file.Path == b.inImage(match[1]) })
	if i < 0 {
		return fmt.Errorf("%s is not in the image; COPY it first", match[1])
	}
	var requirements struct {
		Collections []any `json:"collections"`
	}
	text, err := os.ReadFile(b.files[i].From)
	if err = errors.Join(err, yaml.Unmarshal(text, &requirements)); err != nil {
		return fmt.Errorf("%s: %w", b.files[i].From, err)
	}
	if len(requirements.Collections)+len(b.Collections) == 0 {
		return nil
	}
	target := filepath.Join(b.Scratch, fmt.Sprint("collections-", i))
	switch {
	case exists(target): // from the build for another architecture
	case len(b.Collections) > 0:
		err = copyCollections(b.Collections, target)
	default:
		err = galaxy(ctx, target, "-r", b.files[i].From)
	}
	b.add(home+"/.ansible/collections", target)
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
