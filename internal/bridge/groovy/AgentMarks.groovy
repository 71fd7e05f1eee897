import groovy.transform.CompileStatic
import hudson.model.Node
import hudson.slaves.EnvironmentVariablesNodeProperty
import jenkins.model.Jenkins

/**
 * What a node records about itself. The marks are plain variables, since Jenkins refuses to save
 * the classes of a script. What the fence calls is compiled statically: Jenkins asks it about each
 * queued build and free executor, under the queue's lock.
 */
class AgentMarks {
    private static final String PREFIX = 'MAJORDOMO_'

    final Node node
    private final Map<String, String> variables

    private AgentMarks(Node node, Map<String, String> variables) {
        this.node = node
        this.variables = variables
    }

    /** Returns null for a node that is not ours. A copy that someone made has another name. */
    @CompileStatic
    static AgentMarks of(Node node) {
        EnvironmentVariablesNodeProperty property = (EnvironmentVariablesNodeProperty) node?.getNodeProperty(EnvironmentVariablesNodeProperty)
        Map<String, String> variables = property?.getEnvVars()
        return variables != null && node.getNodeName().equals(variables.get(PREFIX.concat('AGENT'))) ? new AgentMarks(node, variables) : null
    }

    /** Every mark is there from the start, so setting one never disturbs a reader. */
    static EnvironmentVariablesNodeProperty initial(Map spec) {
        Map<String, Object> marks = [
            FORMAT: 1, AGENT: spec.name, POOL: spec.pool, REVISION: spec.revision, SINGLE_USE: spec.singleUse,
            CREATED: System.currentTimeMillis(), CONNECTED: 0, USED: false, FINISHED: false, DRAINED: false,
        ]
        return new EnvironmentVariablesNodeProperty(marks.collect { String name, Object value ->
            new EnvironmentVariablesNodeProperty.Entry(PREFIX + name, value.toString())
        })
    }

    @CompileStatic
    String text(String name) { return variables.get(PREFIX.concat(name)) }

    @CompileStatic
    boolean flag(String name) { return 'true'.equals(text(name)) }

    long time(String name) { return text(name)?.isLong() ? text(name).toLong() : 0L }

    /** Takes effect at once; save makes it outlast a restart. */
    void mark(String name, Object value) { variables.put(PREFIX + name, value.toString()) }

    @CompileStatic
    boolean fenced() { return flag('DRAINED') || flag('SINGLE_USE') && flag('USED') }

    /** Saving a node that was just removed would bring it back at the next boot. */
    void save() {
        synchronized (variables) {
            if (Jenkins.get().getNode(node.nodeName).is(node)) {
                node.save()
                if (Jenkins.get().getNode(node.nodeName) == null) {
                    new File(Jenkins.get().rootDir, 'nodes/' + node.nodeName).deleteDir()
                }
            }
        }
    }
}
