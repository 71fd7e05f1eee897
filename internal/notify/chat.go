package notify

import (
	"html"
	"net/url"
	"strings"
	"time"
)

type object = map[string]any

// slackText escapes the three characters that make links and mentions.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func slackMessage(n notice, _ *url.URL) any {
	return object{"attachments": []object{{
		"title":    n.Title(),
		"fallback": slackText.Replace(n.Namespace + "/" + n.Name + ": " + n.Reason),
		"color":    n.byLevel("#439FE0", "danger"),
		"fields": []object{
			{"title": "", "value": slackText.Replace(" - " + strings.Join(n.Lines(), "\n - ")), "short": false},
			{"title": "Namespace", "value": n.Namespace, "short": true},
			{"title": "CR Name", "value": n.Name, "short": true},
			{"title": "Phase", "value": n.Phase, "short": true},
		},
	}}}
}

// teamsMessage tells a workflow from a connector by its path, which is the same in each of Microsoft's clouds.
func teamsMessage(n notice, target *url.URL) any {
	if strings.Contains(target.Path, "/workflows/") {
		return adaptiveCard(n)
	}
	return object{
		"@type": "MessageCard", "@context": "https://schema.org/extensions",
		"title": n.Title(), "summary": n.Reason, "themeColor": n.byLevel("439FE0", "E81123"),
		"sections": []object{{
			"markdown": false,
			"text":     strings.ReplaceAll(html.EscapeString(strings.Join(n.Lines(), "\n")), "\n", "<br>"),
			"facts":    facts(n, "name"),
		}},
	}
}

func adaptiveCard(n notice) any {
	body := []object{{"type": "TextBlock", "text": n.Title(), "weight": "Bolder", "size": "Medium", "color": n.byLevel("Accent", "Attention"), "wrap": true}}
	for _, line := range n.Lines() {
		// A TextRun, unlike a TextBlock, is not read as Markdown.
		body = append(body, object{"type": "RichTextBlock", "inlines": []object{{"type": "TextRun", "text": line}}})
	}
	return object{"type": "message", "attachments": []object{{
		"contentType": "application/vnd.microsoft.card.adaptive",
		"content": object{
			"$schema": "http://adaptivecards.io/schemas/adaptive-card.json", "type": "AdaptiveCard", "version": "1.2",
			"body": append(body, object{"type": "FactSet", "facts": facts(n, "title")}),
		},
	}}}
}

func facts(n notice, nameKey string) []object {
	return []object{{nameKey: "CR Name", "value": n.Name}, {nameKey: "Namespace", "value": n.Namespace}, {nameKey: "Phase", "value": n.Phase}}
}

func webhookMessage(n notice, _ *url.URL) any {
	return object{
		"version": 1, "id": n.ID, "time": n.Time.Format(time.RFC3339),
		"namespace": n.Namespace, "name": n.Name, "url": n.URL,
		"level": n.Level(), "phase": n.Phase, "reason": n.Reason, "message": n.Message,
	}
}
