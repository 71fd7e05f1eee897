package harness

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"

	"majordomo/test/jenkinsapi"
)

// Jenkins is a client of one Jenkins. The methods that it adds end the test when they fail.
type Jenkins struct {
	jenkinsapi.Client
	namespace *Namespace
}

// Jenkins reaches a resource's Jenkins through its Service, with the user and API token of its Secret.
// A password would cost Jenkins 100 ms of bcrypt for each request.
// If it is served under a prefix, add that to URL.
func (n *Namespace) Jenkins(name string) Jenkins {
	n.t.Helper()
	var service corev1.Service
	n.Eventually("the Service of "+name, func() error {
		return n.Client.Get(n.t.Context(), n.Key("jenkins-operator-http-"+name), &service)
	})
	credentials := "jenkins-operator-credentials-" + name
	return Jenkins{namespace: n, Client: jenkinsapi.Client{
		URL:    fmt.Sprintf("http://%s:%d", service.Spec.ClusterIP, service.Spec.Ports[0].Port),
		User:   n.Secret(credentials, "user"),
		Secret: n.Secret(credentials, "token"),
		// A kept connection could lead to a JVM that has ended.
		Transport: &http.Transport{DialContext: dialService, DisableKeepAlives: true},
	}}
}

// serviceLag is how long a Service may refuse connections, or lose them, after its pod is ready.
const serviceLag = 20 * time.Second

func dialService(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: time.Second}
	for deadline := time.Now().Add(serviceLag); ; time.Sleep(25 * time.Millisecond) {
		connection, err := dialer.DialContext(ctx, network, address)
		if err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return connection, err
		}
	}
}

// As returns a client with other credentials. An empty user is anonymous.
func (j Jenkins) As(user, secret string) Jenkins {
	j.User, j.Secret = user, secret
	return j
}

// Groovy runs a script in the console and returns what it printed.
func (j Jenkins) Groovy(script string) string {
	j.namespace.t.Helper()
	j.WaitPath("/api/json")
	output, err := j.Script(j.namespace.t.Context(), script)
	j.namespace.check(err)
	return output
}

// WaitPath returns the body at a path once Jenkins serves it.
func (j Jenkins) WaitPath(path string) (body string) {
	j.namespace.t.Helper()
	j.namespace.Eventually(j.URL+path, func() (err error) {
		body, err = j.Get(j.namespace.t.Context(), path)
		return err
	})
	return body
}

// Build waits until a job exists, runs it, and returns the build, whatever its result.
func (j Jenkins) Build(job string) jenkinsapi.Build {
	j.namespace.t.Helper()
	j.WaitPath(jenkinsapi.JobPath(job) + "/api/json")
	ctx, cancel := context.WithTimeout(j.namespace.t.Context(), Patience)
	defer cancel()
	build, err := j.Run(ctx, job)
	j.namespace.check(err)
	return build
}

// Succeed is Build for a job that must succeed.
func (j Jenkins) Succeed(job string) jenkinsapi.Build {
	j.namespace.t.Helper()
	build := j.Build(job)
	if build.Result != "SUCCESS" {
		j.namespace.t.Fatalf("%s #%d ended as %s:\n%s", job, build.Number, build.Result, build.Console)
	}
	return build
}
