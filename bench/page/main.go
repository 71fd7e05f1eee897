// Command page writes the table and the chart of docs/performance.md from the benchmarks' figures.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"regexp"

	"majordomo/bench/figure"
)

var (
	page  = flag.String("page", "docs/performance.md", "the page whose table to replace")
	chart = flag.String("chart", "docs/images/performance.svg", "the chart to write")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if err := write(flag.Args()); err != nil {
		log.Fatal(err)
	}
}

// The first table of the page is the one with the figures.
var table = regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(figure.Header) + `\n(\|.*\n)*`)

// write takes one file of figures for each part, named as its page of method is.
func write(parts []string) error {
	rows := bytes.NewBufferString(figure.Header + "\n")
	var all []figure.Figure
	for _, path := range parts {
		figures, err := read(path)
		if err != nil {
			return err
		}
		all = append(all, figures...)
		fmt.Fprintf(rows, "| **[%s](performance/%[1]s.md)** | | | | | |\n", filepath.Base(path))
		for _, f := range figures {
			fmt.Fprintln(rows, f.Row())
		}
	}
	text, err := os.ReadFile(*page)
	if err != nil {
		return err
	}
	if !table.Match(text) {
		return fmt.Errorf("%s has no table that begins:\n%s", *page, figure.Header)
	}
	return errors.Join(os.WriteFile(*page, table.ReplaceAllLiteral(text, rows.Bytes()), 0o644), os.WriteFile(*chart, draw(all), 0o644))
}

func read(path string) (figures []figure.Figure, err error) {
	text, err := os.ReadFile(path)
	for decoder := json.NewDecoder(bytes.NewReader(text)); err == nil; {
		var f figure.Figure
		if err = decoder.Decode(&f); err == nil {
			figures = append(figures, f)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return figures, nil
}
