import hudson.ExtensionList
import hudson.model.Queue
import hudson.model.queue.QueueListener
import java.time.Instant
import java.time.temporal.ChronoUnit
import java.util.concurrent.ConcurrentHashMap
import jenkins.model.Jenkins
import org.csanchez.jenkins.plugins.kubernetes.ContainerTemplate
import org.csanchez.jenkins.plugins.kubernetes.KubernetesCloud
import org.csanchez.jenkins.plugins.kubernetes.PodTemplate

/** Notes when each job's first item became buildable, and when it got its executor. */
class Stopwatch extends QueueListener {
    final Map<String, Long> times = new ConcurrentHashMap<>()

    static long micros() { return ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()) }

    @Override
    void onEnterBuildable(Queue.BuildableItem item) { times.putIfAbsent('buildable ' + item.task.name, micros()) }

    @Override
    void onLeft(Queue.LeftItem item) { times.putIfAbsent('started ' + item.task.name, micros()) }
}

Map<String, String> env = System.getenv()
ExtensionList.lookup(QueueListener).add(new Stopwatch())

KubernetesCloud cloud = new KubernetesCloud('kubernetes')
cloud.serverUrl = env.PLUGIN_API
cloud.namespace = 'default'
cloud.jenkinsUrl = env.AGENT_URL
cloud.webSocket = true
['plugin-running': '', (env.PLUGIN_LABELS): 'no=where'].each { String labels, String selector ->
    PodTemplate template = new PodTemplate(name: labels.split()[0], label: labels, nodeSelector: selector)
    template.containers = [new ContainerTemplate('jnlp', env.AGENT_IMAGE)]
    template.containers[0].args = ''
    template.containers[0].command = ''
    cloud.addTemplate(template)
}
Jenkins.get().clouds.add(cloud)

if (env.CPLN_LABELS) {
    Jenkins.get().clouds.add(Jenkins.get().pluginManager.uberClassLoader.loadClass('io.jenkins.plugins.cpln.Cloud').newInstance(
        'cpln', 'acme', 'west', 'theirs', env.CPLN_LABELS, true, false, 1, 200, 512, 30, 1, env.AGENT_IMAGE, '', '', '', env.AGENT_URL,
        hudson.util.Secret.fromString(env.CPLN_KEY)))
}
