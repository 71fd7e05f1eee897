package localjenkins

import (
	"context"
	"fmt"
	"html"
	"net/url"

	"majordomo/test/jenkinsapi"
)

// CreateFreestyle makes a job of one shell step in any Jenkins. An empty label lets it run anywhere.
func CreateFreestyle(ctx context.Context, client jenkinsapi.Client, name, label, shell string) error {
	config := fmt.Sprintf(`<project><assignedNode>%s</assignedNode><canRoam>%t</canRoam><quietPeriod>0</quietPeriod><concurrentBuild>true</concurrentBuild>
<builders><hudson.tasks.Shell><command>%s</command></hudson.tasks.Shell></builders></project>`, html.EscapeString(label), label == "", html.EscapeString(shell))
	_, _, err := client.Post(ctx, "/createItem?name="+url.QueryEscape(name), "application/xml", config)
	return err
}
