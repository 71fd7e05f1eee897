package jenkins

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"testing"

	"majordomo/test/harness"
)

func seedCredentials(t *testing.T, ns *harness.Namespace, jenkins harness.Jenkins) {
	git := ns.Git(map[string]string{"a.groovy": "job('by-password') {}", "b.groovy": "job('by-ssh') {}", "c.groovy": "job('second') {}", "bad.groovy": "\nnoSuchMethod()"})
	put(ns, "Secret", "login", map[string]string{"username": git.Username, "password": git.Password})
	put(ns, "Secret", "deploy-key", map[string]string{"username": "git", "privateKey": "not a key"})
	seed := func(id, url, more string) string {
		return fmt.Sprintf(`{id: %s, repositoryUrl: "%s", repositoryBranch: master, %s}`, id, url, more)
	}
	byPassword := seed("password", git.PrivateURL, `targets: 'a.groovy\nc.groovy', credentialType: usernamePassword, credentialID: login,
    description: "<b> & $x", pollSCM: "H 1 1 1 *", buildPeriodically: "H 2 1 1 *"`)
	bySSH := seed("ssh", git.SSHURL, "targets: b.groovy, credentialType: basicSSHUserPrivateKey, credentialID: deploy-key")

	patch(ns, "example", "{seedJobs: ["+byPassword+", "+bySSH+"]}")
	ns.WaitCondition("jenkins/example", "Stalled", "True", "SeedCredentialInvalid", "Secret deploy-key", "privateKey")
	put(ns, "Secret", "deploy-key", map[string]string{"username": "git", "privateKey": git.PrivateKey})
	t.Log(ns.WaitCondition("jenkins/example", "Seeded", "False", "ssh-job-dsl-seed", "Host key verification failed").Message)
	ns.WaitCondition("jenkins/example", "Ready", "True")

	hosts, _ := json.Marshal(git.KnownHosts)
	patch(ns, "example", "{sshKnownHosts: "+string(hosts)+"}")
	ns.WaitCondition("jenkins/example", "Seeded", "True")
	await(ns, jenkins, "Jenkins.get().items.findAll { !it.disabled }*.name.sort()",
		"[by-password, by-ssh, password-job-dsl-seed, second, ssh-job-dsl-seed]")
	await(ns, jenkins, "Jenkins.get().getItem('hello').with { [disabled, lastBuild.number] }", "[true, 1]")
	await(ns, jenkins, "Jenkins.get().getItem('password-job-dsl-seed').with { [description, triggers.values()*.spec.sort()] }", "[<b> & $x, [H 1 1 1 *, H 2 1 1 *]]")

	patch(ns, "example", "{seedJobs: ["+seed("password", git.URL, "targets: a.groovy, pollSCM: often")+"]}")
	t.Log(ns.WaitCondition("jenkins/example", "Stalled", "True", "SeedJobInvalid", "pollSCM").Message)
	patch(ns, "example", "{seedJobs: ["+seed("password", git.URL, "targets: bad.groovy")+"]}")
	t.Log(ns.WaitCondition("jenkins/example", "Seeded", "False", "bad.groovy, line 2", "noSuchMethod").Message)
	await(ns, jenkins, "Jenkins.get().getItem('password-job-dsl-seed').triggers.size()", "0")
	git.Commit(map[string]string{"bad.groovy": "job('mended') {}"})
	ns.WaitCondition("jenkins/example", "Seeded", "True")
}

// gitHubSeed stops at what Jenkins holds: only GitHub itself would accept the app.
func gitHubSeed(t *testing.T, ns *harness.Namespace, jenkins harness.Jenkins, name string) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	put(ns, "Secret", "app", map[string]string{
		"appId": "42", "privateKey": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	patch(ns, name, `{seedAgent: {label: nowhere}, seedJobs: [{id: app, repositoryUrl: "http://127.0.0.1/jobs.git", repositoryBranch: main, targets: x,
  credentialType: githubApp, credentialID: app, githubPushTrigger: true, bitbucketPushTrigger: true}]}`)
	ns.WaitCondition("jenkins/"+name, "Ready", "True")
	await(ns, jenkins, "Jenkins.get().getItem('app-job-dsl-seed').with { [triggers.values()*.class.simpleName.sort(), assignedLabelString] }", "[[BitBucketTrigger, GitHubPushTrigger], nowhere]")
	await(ns, jenkins, `com.cloudbees.plugins.credentials.SystemCredentialsProvider.instance.credentials.collect {
		[it.id, it.appID, it.privateKey.plainText.readLines()[0]] }`, "[[app, 42, -----BEGIN PRIVATE KEY-----]]")
}
