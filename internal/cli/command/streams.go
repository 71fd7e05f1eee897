package command

import (
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// Format is the value of the -o flag.
type Format string

// AddFormatFlag gives cmd the -o flag.
func AddFormatFlag(cmd *cobra.Command) *Format {
	format := Format("text")
	cmd.Flags().VarP(&format, "output", "o", "output format: text or json")
	return &format
}

// JSON reports whether the user asked for JSON.
func (f *Format) JSON() bool { return *f == "json" }

func (f *Format) String() string { return string(*f) }

// Type implements pflag.Value.
func (*Format) Type() string { return "format" }

// Set implements pflag.Value.
func (f *Format) Set(value string) error {
	if value != "text" && value != "json" {
		return errors.New("use text or json")
	}
	*f = Format(value)
	return nil
}

// PrintJSON writes value to the command's standard output.
func PrintJSON(cmd *cobra.Command, value any) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Open opens a file argument; "-" is standard input.
func Open(cmd *cobra.Command, path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(cmd.InOrStdin()), nil
	}
	return os.Open(path)
}

// Progress is where progress goes: standard error on a terminal, otherwise nowhere.
func Progress(cmd *cobra.Command) io.Writer {
	if file, ok := cmd.ErrOrStderr().(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return file
	}
	return io.Discard
}
