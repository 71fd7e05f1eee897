package ansiblecmd

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/spf13/cobra"

	"majordomo/internal/ansible/packaging"
	"majordomo/internal/cli/command"
	"majordomo/internal/image"
)

func buildCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "build IMAGE",
		Short: "Build the operator's image, with no container engine",
		Long: `Build the image that the project's Dockerfile describes, with no container engine.
The Dockerfile may copy files, set values and install collections. Any other RUN needs docker or podman.`,
		Example: `  # Write image.tar, for docker load, kind load image-archive or ctr images import
  majordomo ansible build localhost/memcached-operator:dev

  # Push for two architectures, with the credentials of docker login
  majordomo ansible build registry.example.com/memcached-operator:1 --push --arch amd64,arm64`,
		Args: cobra.ExactArgs(1),
	}
	var project packaging.Project
	folder, flags := projectFlag(cmd), cmd.Flags()
	flags.StringVar(&project.Base, "base", "", "an image, or an archive ending in .tar, in place of the Dockerfile's FROM")
	flags.StringSliceVar(&project.Collections, "collections", nil, "folders that hold ansible_collections, in place of running ansible-galaxy")
	architectures := flags.StringSlice("arch", []string{runtime.GOARCH}, "architectures; several need --push")
	archive := flags.String("archive", "", "the archive to write (default image.tar in the project, unless --push is given)")
	push := flags.Bool("push", false, "push the image to its registry")

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if _, err := name.NewTag(args[0]); err != nil {
			return command.Usagef("%q is not an image's name; use lower case, as in registry.example.com/memcached-operator:1", args[0])
		}
		if *archive == "" && !*push {
			*archive = filepath.Join(*folder, "image.tar")
		}
		if len(*architectures) == 0 || *archive != "" && len(*architectures) > 1 {
			return command.Usagef("an archive holds one architecture; give one to --arch, or use --push alone")
		}
		project.Folder = *folder
		if project.Scratch, err = os.MkdirTemp("", "majordomo-build-"); err != nil {
			return err
		}
		defer os.RemoveAll(project.Scratch)
		images, err := build(cmd.Context(), project, *architectures)
		if err != nil {
			return err
		}
		if *archive != "" {
			if err := packaging.Save(*archive, args[0], images[0]); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s to %s\n", args[0], *archive)
		}
		if *push {
			if err := packaging.Push(cmd.Context(), args[0], images); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Pushed %s\n", args[0])
		}
		return nil
	}
	return cmd
}

func build(ctx context.Context, project packaging.Project, architectures []string) (images []v1.Image, err error) {
	for _, architecture := range architectures {
		built, err := project.Image(ctx, architecture, image.Layer)
		if err != nil {
			return nil, err
		}
		images = append(images, built)
	}
	return images, nil
}
