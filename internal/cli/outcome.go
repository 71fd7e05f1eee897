package cli

import "fmt"

// An effect is how a change reaches what is running.
type effect string

const (
	noEffect   effect = "none"
	created    effect = "create"
	live       effect = "live"
	jvmRestart effect = "jvm-restart"
	newPod     effect = "new-pod"
	suspended  effect = "suspended"
)

var effectPhrases = map[effect]string{
	noEffect:   "no change",
	created:    "would be created",
	live:       "applies live, with no restart",
	jvmRestart: "the JVM restarts in the same pod, when running builds have ended",
	newPod:     "needs a new pod, when running builds have ended",
	suspended:  "suspended, so it has no pod afterwards",
}

func liveIf(changed bool) effect {
	if changed {
		return live
	}
	return noEffect
}

// An outcome is what applying the files would do to one resource.
type outcome struct {
	Kind      string   `json:"kind"`
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Effect    effect   `json:"effect"`
	Changes   []change `json:"changes,omitempty"`
	// Missing names what the resource needs, and neither the files nor the cluster hold.
	Missing []string `json:"missing,omitempty"`
}

// A change has either values, of which an absent one is nil, or the edit of a text.
type change struct {
	Path string `json:"path"`
	From any    `json:"from,omitempty"`
	To   any    `json:"to,omitempty"`
	Diff string `json:"diff,omitempty"`
}

func (c change) String() string {
	switch {
	case c.Diff != "":
		return "~ " + c.Path + "\n    " + indented(c.Diff)
	case c.From == nil:
		return fmt.Sprintf("+ %s: %s", c.Path, compact(c.To))
	case c.To == nil:
		return fmt.Sprintf("- %s: %s", c.Path, compact(c.From))
	default:
		return fmt.Sprintf("~ %s: %s -> %s", c.Path, compact(c.From), compact(c.To))
	}
}

func (s *session) printOutcomes(outcomes []outcome) {
	if len(outcomes) == 0 {
		s.cmd.PrintErrln("The files hold no Jenkins or AgentPool, and nothing that a Jenkins uses.")
	}
	for _, o := range outcomes {
		s.printf("%s %s/%s: %s\n", o.Kind, o.Namespace, o.Name, effectPhrases[o.Effect])
		for _, c := range o.Changes {
			s.printf("  %s\n", c)
		}
		for _, missing := range o.Missing {
			s.printf("  ! %s does not exist; create it, or the change waits for it\n", missing)
		}
	}
}
