package plugins

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

var javaProperty = regexp.MustCompile(`-D(https?\.\w+)=("[^"]*"|'[^']*'|[^\s"']*)`)

// proxyFrom follows HTTPS_PROXY and its kin, or else the proxy properties that the JVM is given.
func proxyFrom(getenv func(string) string) func(*http.Request) (*url.URL, error) {
	variable := func(name string) string { return cmp.Or(getenv(name), getenv(strings.ToLower(name))) }
	java := map[string]string{}
	for _, name := range []string{"JAVA_TOOL_OPTIONS", "JAVA_OPTS", "JENKINS_JAVA_OPTS"} {
		for _, match := range javaProperty.FindAllStringSubmatch(getenv(name), -1) {
			java[match[1]] = strings.Trim(match[2], `"'`)
		}
	}
	proxy := (&httpproxy.Config{
		HTTPProxy:  cmp.Or(variable("HTTP_PROXY"), javaProxy(java, "http", "80")),
		HTTPSProxy: cmp.Or(variable("HTTPS_PROXY"), javaProxy(java, "https", "443")),
		NoProxy:    variable("NO_PROXY"),
	}).ProxyFunc()
	return func(request *http.Request) (*url.URL, error) {
		for pattern := range strings.SplitSeq(strings.ToLower(java["http.nonProxyHosts"]), "|") {
			if direct, _ := path.Match(strings.Trim(pattern, `\ `), strings.ToLower(request.URL.Hostname())); direct {
				return nil, nil
			}
		}
		return proxy(request.URL)
	}
}

func javaProxy(properties map[string]string, scheme, defaultPort string) string {
	host := properties[scheme+".proxyHost"]
	if host == "" {
		return ""
	}
	proxy := url.URL{Scheme: "http", Host: net.JoinHostPort(host, cmp.Or(properties[scheme+".proxyPort"], defaultPort))}
	if user := properties[scheme+".proxyUser"]; user != "" {
		proxy.User = url.UserPassword(user, properties[scheme+".proxyPassword"])
	}
	return proxy.String()
}
