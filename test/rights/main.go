// Rights compares each role that the project ships with the audit log of a whole test run, and
// prints the rights that were not used. It fails if one of them has no reason to stay.
//
//	MAJORDOMO_CLUSTER=/tmp/cluster make test
//	go run ./test/rights /tmp/cluster/log/audit.log
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: rights AUDIT_LOG")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(auditLog string) error {
	file, err := os.Open(auditLog)
	if err != nil {
		return err
	}
	defer file.Close()
	used, err := readUsed(file)
	if err != nil {
		return fmt.Errorf("read %s: %w", auditLog, err)
	}
	granted, err := readGranted()
	if err != nil {
		return err
	}
	return report(os.Stdout, granted, used)
}

// A right lets a holder apply one verb to one resource, written as resource[.group][/subresource].
type right struct{ holder, resource, verb string }

type rights map[right]bool

const (
	manager = "manager"
	jenkins = "jenkins"
	ansible = "ansible"
)

func resourceName(group, resource, subresource string) string {
	return strings.TrimSuffix(strings.TrimSuffix(resource+"."+group, ".")+"/"+subresource, "/")
}

func report(out io.Writer, granted, used rights) error {
	const none = "NO REASON"
	type line struct{ holder, resource, reason string }
	verbs, unused, unexplained := map[line][]string{}, 0, 0
	for r := range granted {
		if used[r] {
			continue
		}
		unused++
		reason := reasonToKeep(r, granted)
		if reason == "" {
			reason = none
			unexplained++
		}
		key := line{r.holder, r.resource, reason}
		verbs[key] = append(verbs[key], r.verb)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "HOLDER\tRESOURCE\tUNUSED\tKEPT FOR")
	for _, key := range slices.SortedFunc(maps.Keys(verbs), func(a, b line) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }) {
		slices.Sort(verbs[key])
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", key.holder, key.resource, strings.Join(verbs[key], ","), key.reason)
	}
	fmt.Fprintf(table, "\n%d granted, %d used, %d kept for a reason, %d without one\n", len(granted), len(granted)-unused, unused-unexplained, unexplained)
	if err := table.Flush(); err != nil || unexplained == 0 {
		return err
	}
	return errors.New("remove each right that has no reason, or give it one in test/rights/reasons.go")
}
