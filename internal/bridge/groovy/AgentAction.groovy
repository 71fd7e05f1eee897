import groovy.json.JsonOutput
import groovy.json.JsonSlurperClassic
import hudson.model.Action
import hudson.model.Queue
import hudson.model.RootAction
import hudson.security.ACL
import hudson.security.ACLContext
import java.util.concurrent.Callable
import jenkins.model.Jenkins
import org.kohsuke.stapler.HttpResponse
import org.kohsuke.stapler.HttpResponses
import org.kohsuke.stapler.QueryParameter
import org.kohsuke.stapler.StaplerProxy
import org.kohsuke.stapler.interceptor.RequirePOST

/**
 * Serves the agent verbs to administrators, in a Jenkins without the bridge. It names no servlet
 * class, since those changed in Jenkins 2.475.
 */
class AgentAction implements RootAction, StaplerProxy {
    private static final String URL_NAME = 'majordomo-agents'

    private final AgentVerbs installation = new AgentVerbs()
    private Map<String, Closure<Map>> verbs
    private int version

    /** Replaces an earlier action under the queue's lock, so that the fence has no gap. */
    static void mount(int version) {
        Queue.withLock({ ->
            unmount()
            AgentAction action = new AgentAction()
            action.version = version
            action.verbs = action.installation.start()
            Jenkins.get().actions.add(action)
        } as Callable)
    }

    /** Each run of a script has classes of its own, so an earlier action is known only by its address. */
    static void unmount() {
        Jenkins.get().actions.findAll { Action action -> action.urlName == URL_NAME }.each { Action action ->
            Jenkins.get().actions.remove(action)
            action.installation.stop()
        }
    }

    @Override
    String getUrlName() { return URL_NAME }

    @Override
    String getDisplayName() { return null }

    @Override
    String getIconFileName() { return null }

    @Override
    Object getTarget() {
        Jenkins.get().checkPermission(Jenkins.ADMINISTER)
        return this
    }

    @RequirePOST
    HttpResponse doVerb(@QueryParameter('verb') String verb, @QueryParameter('request') String request) {
        Map answer
        ACLContext system = ACL.as2(ACL.SYSTEM2)
        try {
            answer = [result: verbs[verb].call(new JsonSlurperClassic().parseText(request))]
        } catch (Exception failure) {
            answer = [error: failure.toString()]
        } finally {
            system.close()
        }
        return HttpResponses.text(JsonOutput.toJson(answer + [version: version]))
    }
}
