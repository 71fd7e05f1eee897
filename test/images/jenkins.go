package images

import (
	"archive/zip"
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"majordomo/internal/image"
	"majordomo/test/machine"
)

const (
	// Jenkins and Agent are the names of the stock images, which are the manager's defaults.
	Jenkins = "jenkins/jenkins:lts"
	Agent   = "jenkins/inbound-agent:jdk21"
	// Rebuilt is a second image of the same Jenkins. It alone has the file RebuiltMark.
	Rebuilt     = "localhost/jenkins:rebuilt"
	RebuiltMark = "/usr/share/jenkins/rebuilt"

	imageJavaHome = "/opt/java/openjdk"
	launcherPath  = "/usr/local/bin/jenkins.sh"
	warPath       = "/usr/share/jenkins/jenkins.war"
	jenkinsID     = 1000
)

var (
	//go:embed jenkins.sh
	jenkinsLauncher []byte
	//go:embed jenkins-agent.sh
	agentLauncher []byte

	javaEnv = []string{"PATH=" + imageJavaHome + "/bin:/usr/local/bin:/usr/bin", "JAVA_HOME=" + imageJavaHome, "LANG=C.UTF-8"}
)

// Parts is a real Jenkins on this machine.
type Parts struct {
	WAR, Plugins, JavaHome string
	// Scripts, if set, is a folder with the official images' jenkins.sh, jenkins-support and jenkins-agent.
	Scripts string
	// JavaOptions, if set, is the images' JENKINS_JAVA_OPTS.
	JavaOptions string
}

// ErrNoParts says that the settings name no real Jenkins.
var ErrNoParts = errors.New("JENKINS_WAR and JENKINS_PLUGINS are not set: see docs/testing.md")

// FindParts reads the settings.
func FindParts() (Parts, error) {
	parts := Parts{
		WAR:      machine.Setting("JENKINS_WAR"),
		Plugins:  machine.Setting("JENKINS_PLUGINS"),
		JavaHome: machine.Setting("JAVA_HOME"),
		Scripts:  machine.Setting("JENKINS_IMAGE_SCRIPTS"),
	}
	switch {
	case parts.WAR == "" && parts.Plugins == "":
		return parts, ErrNoParts
	case !filepath.IsAbs(parts.WAR) || !filepath.IsAbs(parts.Plugins):
		return parts, fmt.Errorf("JENKINS_WAR and JENKINS_PLUGINS must both be absolute paths, not %q and %q", parts.WAR, parts.Plugins)
	case parts.JavaHome != "":
		return parts, nil
	}
	java, err := exec.LookPath("java")
	if err != nil {
		return parts, errors.New("JENKINS_WAR needs Java 21 or later: set JAVA_HOME")
	}
	parts.JavaHome = filepath.Dir(filepath.Dir(java))
	return parts, nil
}

// Assemble makes a controller's and an agent's image with the layout of the official ones.
func (p Parts) Assemble(ctx context.Context) (controller, agent v1.Image, err error) {
	war, err := zip.OpenReader(p.WAR)
	if err != nil {
		return nil, nil, fmt.Errorf("JENKINS_WAR: %w", err)
	}
	defer war.Close()
	files, err := systemFiles(ctx, p.JavaHome)
	if err != nil {
		return nil, nil, err
	}
	scratch, err := image.Base(ctx, "scratch", runtime.GOARCH)
	if err != nil {
		return nil, nil, err
	}
	system, err := extend(scratch, func(config *v1.Config) {
		config.User, config.Env = "jenkins", slices.Clone(javaEnv)
		if p.JavaOptions != "" {
			config.Env = append(config.Env, "JENKINS_JAVA_OPTS="+p.JavaOptions)
		}
	}, files...)
	if err != nil {
		return nil, nil, err
	}
	if controller, err = p.controller(system, war); err != nil {
		return nil, nil, err
	}
	agent, err = p.agent(system, war)
	return controller, agent, err
}

var coreVersion = regexp.MustCompile(`(?m)^Jenkins-Version: (\S+)`)

func (p Parts) controller(system v1.Image, war fs.FS) (v1.Image, error) {
	manifest, _ := fs.ReadFile(war, "META-INF/MANIFEST.MF")
	version := coreVersion.FindSubmatch(manifest)
	if version == nil {
		return nil, fmt.Errorf("JENKINS_WAR: %s is not a jenkins.war: its manifest has no Jenkins-Version", p.WAR)
	}
	files := slices.Concat(controllerLayout(), []image.File{
		{Path: warPath, From: p.WAR},
		p.script("jenkins.sh", jenkinsLauncher),
		p.script("jenkins-support", []byte{}),
	})
	return extend(system, controllerSettings(string(version[1])), files...)
}

func controllerLayout() []image.File {
	return append(account("/var/jenkins_home"), image.File{Path: "/usr/share/jenkins/ref", UID: jenkinsID, GID: jenkinsID})
}

func controllerSettings(version string) func(*v1.Config) {
	return func(config *v1.Config) {
		config.Entrypoint = []string{"/usr/bin/tini", "--", launcherPath}
		config.ExposedPorts = map[string]struct{}{"8080/tcp": {}, "50000/tcp": {}}
		config.Env = append(config.Env, "JENKINS_VERSION="+version, "JENKINS_HOME=/var/jenkins_home", "JENKINS_SLAVE_AGENT_PORT=50000",
			"REF=/usr/share/jenkins/ref", "COPY_REFERENCE_FILE_LOG=/var/jenkins_home/copy_reference_file.log")
	}
}

func (p Parts) agent(system v1.Image, war fs.FS) (v1.Image, error) {
	remoting, err := readMatch(war, "WEB-INF/lib/remoting-*.jar")
	if err != nil {
		return nil, fmt.Errorf("JENKINS_WAR: %w", err)
	}
	files := append(account("/home/jenkins"),
		image.File{Path: "/home/jenkins/agent", UID: jenkinsID, GID: jenkinsID},
		image.File{Path: "/home/jenkins/.jenkins", UID: jenkinsID, GID: jenkinsID},
		image.File{Path: "/usr/share/jenkins/agent.jar", Content: remoting},
		p.script("jenkins-agent", agentLauncher),
	)
	return extend(system, func(config *v1.Config) {
		config.Entrypoint, config.WorkingDir = []string{"/usr/local/bin/jenkins-agent"}, "/home/jenkins"
		config.Env = append(config.Env, "AGENT_WORKDIR=/home/jenkins/agent")
	}, files...)
}

func (p Parts) script(name string, own []byte) image.File {
	if p.Scripts == "" {
		return image.File{Path: "/usr/local/bin/" + name, Content: own, Mode: 0o755}
	}
	return image.File{Path: "/usr/local/bin/" + name, From: filepath.Join(p.Scripts, name), Mode: 0o755}
}

func account(home string) []image.File {
	return []image.File{
		{Path: "/etc/passwd", Content: fmt.Appendf(nil, "root:x:0:0::/root:/bin/sh\njenkins:x:%d:%[1]d::%s:/bin/sh\n", jenkinsID, home)},
		{Path: "/etc/group", Content: fmt.Appendf(nil, "root:x:0:\njenkins:x:%d:\n", jenkinsID)},
		{Path: home, UID: jenkinsID, GID: jenkinsID},
	}
}

var fromLine = regexp.MustCompile(`(?m)^FROM (\S+)`)

// DefaultPodAgent is the image that the Kubernetes plugin in a folder gives a pod template that names none.
func DefaultPodAgent(plugins string) (string, error) {
	paths, _ := filepath.Glob(filepath.Join(plugins, "kubernetes.[hj]pi")) // fails only for a bad pattern
	if len(paths) == 0 {
		return "", fmt.Errorf("%s has no kubernetes.hpi: it needs the base plugins and all that they depend on", plugins)
	}
	plugin, err := zip.OpenReader(paths[0])
	if err != nil {
		return "", err
	}
	defer plugin.Close()
	jar, err := readMatch(plugin, "WEB-INF/lib/kubernetes.jar")
	if err != nil {
		return "", err
	}
	classes, err := zip.NewReader(bytes.NewReader(jar), int64(len(jar)))
	if err != nil {
		return "", err
	}
	dockerfile, _ := fs.ReadFile(classes, "org/csanchez/jenkins/plugins/kubernetes/Dockerfile")
	from := fromLine.FindSubmatch(dockerfile)
	if from == nil {
		return "", fmt.Errorf("%s does not name its agent image where it used to", paths[0])
	}
	return string(from[1]), nil
}

func readMatch(archive fs.FS, pattern string) ([]byte, error) {
	names, _ := fs.Glob(archive, pattern) // fails only for a bad pattern
	if len(names) == 0 {
		return nil, fmt.Errorf("the archive has no %s", pattern)
	}
	return fs.ReadFile(archive, names[0])
}

func extend(base v1.Image, configure func(*v1.Config), files ...image.File) (v1.Image, error) {
	layer, err := image.UncompressedLayer(files...)
	if err != nil {
		return nil, err
	}
	return image.Build(base, configure, layer)
}
