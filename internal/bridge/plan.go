package bridge

import "majordomo/internal/bundle"

// Plan is what one Apply does, in the order of its fields. A nil part is left as it is.
type Plan struct {
	Base    *bundle.Base `json:"base,omitempty"`
	Account *Account     `json:"account,omitempty"`
	CasC    *CasC        `json:"casc,omitempty"`
	Groovy  *Groovy      `json:"groovy,omitempty"`
	Seeds   *Seeds       `json:"seeds,omitempty"`
}

// Account is the administrator's login, and the key of agents' secrets. Without a user, only the key is set.
type Account struct {
	User     string `json:"user,omitempty"`
	Password string `json:"password,omitempty"`
	Token    string `json:"token,omitempty"`
	AgentKey []byte `json:"agentKey"`
}

// CasC is files for the Configuration as Code plugin.
type CasC struct {
	Files []File `json:"files"`
	Merge bool   `json:"merge,omitempty"`
	// Variables must each have a value, or nothing is applied.
	Variables []Variable `json:"variables,omitempty"`
}

// Groovy is scripts to run, with a directory that holds one file for each of their secrets.
type Groovy struct {
	Files       []File `json:"files"`
	SecretsPath string `json:"secretsPath"`
}

// File is a file that the supervisor has laid down.
type File struct {
	Path string `json:"path"`
	// Source names the file for a person.
	Source string `json:"source"`
	// Check tries a CasC file before anything changes. That leaves traces if the file HasRealm.
	Check    bool `json:"check,omitempty"`
	HasRealm bool `json:"hasRealm,omitempty"`
}

// Variable is one ${KEY} in a CasC file.
type Variable struct {
	Key    string `json:"key"`
	Source string `json:"source"`
	Line   int    `json:"line"`
}

// Seeds is all the seed jobs. One of ours that is not listed is deleted, and what it generated is disabled.
type Seeds struct {
	Jobs  []Seed `json:"jobs,omitempty"`
	Agent bool   `json:"agent"`
}

// Seed is one seed job. A missing job is always created and built.
type Seed struct {
	ID        string            `json:"id"`
	Name      string            `json:"name"`
	XML       string            `json:"xml"`
	Schedules map[string]string `json:"schedules,omitempty"`
	GitHubApp *GitHubApp        `json:"gitHubApp,omitempty"`
	Update    bool              `json:"update,omitempty"`
	Build     bool              `json:"build,omitempty"`
}

// GitHubApp is a credential to create. Its key is PKCS #8.
type GitHubApp struct {
	ID         string `json:"id"`
	AppID      string `json:"appID"`
	PrivateKey string `json:"privateKey"`
}
