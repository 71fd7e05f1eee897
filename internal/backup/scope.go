package backup

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	jobsFolder = "jobs"
	configName = "config.xml"
)

var (
	// keyNames are stored only encrypted.
	keyNames = []string{"identity.key.enc", "secret.key", "secret.key.not-so-secret", "secrets"}
	// historyNames are the jobs, and what a running Pipeline needs beside the keys to resume.
	// The supervisor keeps the queue under its second name while Jenkins starts.
	historyNames = []string{jobsFolder, "nodes", "org.jenkinsci.plugins.workflow.flow.FlowExecutionList.xml", "queue.xml", "queue.xml.held"}
	// jobContainers are the directories in which an item keeps the items inside it.
	jobContainers = []string{jobsFolder, "branches", "modules", "promotions"}
)

// isLocal reports whether name is a clean relative path that stays beneath its root.
func isLocal(name string) bool {
	return name != "." && path.Clean(name) == name && filepath.IsLocal(name) && !strings.ContainsRune(name, 0) &&
		filepath.ToSlash(name) == name
}

func topName(file string) string {
	top, _, _ := strings.Cut(file, "/")
	return top
}

func isKeyFile(file string) bool { return slices.Contains(keyNames, topName(file)) }

func inScope(file string) bool {
	return slices.Contains(historyNames, topName(file)) || isKeyFile(file)
}

func isJobDir(dir string) bool {
	names := strings.Split(dir, "/")
	for i := 0; i < len(names); i += 2 {
		if !slices.Contains(jobContainers, names[i]) {
			return false
		}
	}
	return len(names)%2 == 0
}

// isWorkspace spares jobs and artifacts that are merely called "workspace".
func isWorkspace(dir, name string) bool {
	return (name == "workspace" || strings.HasPrefix(name, "workspace@")) && isJobDir(dir)
}

// belongsToJob reports whether file is part of the job with the given full name, such as
// "team/app", or is the config.xml of a folder above it, without which Jenkins would not see it.
func belongsToJob(file, job string) (own, above bool) {
	for name := range strings.SplitSeq(job, "/") {
		if file == configName {
			return false, true
		}
		container, rest, _ := strings.Cut(file, "/")
		item, rest, _ := strings.Cut(rest, "/")
		if item != name || !slices.Contains(jobContainers, container) {
			return false, false
		}
		file = rest
	}
	return true, false
}

// isConfigOf tells a job's own config.xml from its other files.
func isConfigOf(file, job string) bool {
	return path.Base(file) == configName && strings.Count(file, "/") == 2*(strings.Count(job, "/")+1)
}

func join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}
