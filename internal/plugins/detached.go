package plugins

import "slices"

// A detached plugin was once part of the core. Jenkins makes each plugin that was built for such a
// core depend on it, though neither the manifest nor the update centre says so.
type detached struct {
	name     string
	lastCore Version
	minimum  string
	// exempt plugins get no such dependency, since it would close a cycle.
	exempt []string
}

func detach(name, lastCore, minimum string, exempt ...string) detached {
	return detached{name, ParseVersion(lastCore), minimum, exempt}
}

var detachedPlugins = []detached{
	detach("maven-plugin", "1.296", "1.296"),
	detach("subversion", "1.310", "1.0"),
	detach("cvs", "1.340", "0.1"),
	detach("ant", "1.430", "1.0"),
	detach("javadoc", "1.430", "1.0"),
	detach("external-monitor-job", "1.467", "1.0"),
	detach("ldap", "1.467", "1.0"),
	detach("pam-auth", "1.467", "1.0"),
	detach("mailer", "1.493", "1.2"),
	detach("matrix-auth", "1.535", "1.0.2", "credentials", "script-security"),
	detach("antisamy-markup-formatter", "1.553", "1.0", "script-security"),
	detach("matrix-project", "1.561", "1.0", "script-security"),
	detach("junit", "1.577", "1.0"),
	detach("bouncycastle-api", "2.16", "2.16.0", "script-security"),
	detach("command-launcher", "2.86", "1.0", "script-security"),
	detach("jdk-tool", "2.112", "1.0"),
	detach("jaxb", "2.163", "2.3.0", "ant", "antisamy-markup-formatter", "bouncycastle-api", "command-launcher",
		"cvs", "external-monitor-job", "javadoc", "jdk-tool", "junit", "ldap", "mailer", "matrix-auth",
		"matrix-project", "maven-plugin", "pam-auth", "script-security", "subversion"),
	detach("trilead-api", "2.184", "1.0.4"),
	detach("sshd", "2.281", "3.236.ved5e1b_cb_50b_2", "bouncycastle-api", "javax-activation-api", "javax-mail-api"),
	detach("javax-activation-api", "2.330", "1.2.0-2"),
	detach("javax-mail-api", "2.330", "1.6.2-5", "javax-activation-api"),
	detach("instance-identity", "2.356", "3.1", "bouncycastle-api", "javax-activation-api", "javax-mail-api"),
}

// impliedDependencies returns what core adds to the release's own dependencies. One is required if
// the WAR bundles it: Jenkins would install that copy anyway, outside the lock.
func impliedDependencies(release *Release, core Version, bundled func(name string) bool) []Dependency {
	var implied []Dependency
	builtFor := ParseVersion(release.RequiredCore)
	undeclared := release.RequiredCore == "" || release.RequiredCore == "null"
	for _, plugin := range detachedPlugins {
		if plugin.lastCore.olderThan(core) && (undeclared || !plugin.lastCore.olderThan(builtFor)) &&
			plugin.name != release.Name && !slices.Contains(plugin.exempt, release.Name) {
			implied = append(implied, Dependency{plugin.name, !bundled(plugin.name), plugin.minimum})
		}
	}
	return implied
}
