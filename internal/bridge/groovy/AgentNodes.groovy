import hudson.model.Computer
import hudson.model.Executor
import hudson.model.Node
import hudson.model.Queue
import hudson.model.Result
import hudson.node_monitors.DiskSpaceMonitorNodeProperty
import hudson.slaves.DumbSlave
import hudson.slaves.JNLPLauncher
import hudson.slaves.RetentionStrategy
import java.util.concurrent.Callable
import java.util.function.Consumer
import jenkins.model.CauseOfInterruption
import jenkins.model.Jenkins
import jenkins.slaves.JnlpAgentReceiver

/** Adds and removes our nodes, and no others. */
class AgentNodes {
    private static final String KEEP_THROUGH_CASC = 'io.jenkins.plugins.casc.core.CascKeepNode'
    private static final String FLOW_INTERRUPTED = 'org.jenkinsci.plugins.workflow.steps.FlowInterruptedException'
    private static final String RETRYABLE_CAUSE = 'org.jenkinsci.plugins.workflow.support.steps.ExecutorStepExecution$RemovedNodeCause'

    /** Under one hold of the lock, or Jenkins would offer every queued build to every executor after each node. */
    static Map create(Map request) {
        return Queue.withLock({ -> [secrets: request.nodes.collect { Map spec -> add(spec) }] } as Callable)
    }

    private static String add(Map spec) {
        Node existing = Jenkins.get().getNode(spec.name as String)
        if (existing == null) {
            Jenkins.get().addNode(newNode(spec))
        } else if (AgentMarks.of(existing)?.text('POOL') != spec.pool) {
            throw new IllegalStateException("a node named ${spec.name} exists, and is not this pool's")
        }
        return JnlpAgentReceiver.SLAVE_SECRET.mac(spec.name as String)
    }

    private static DumbSlave newNode(Map spec) {
        DumbSlave node = new DumbSlave(spec.name as String, spec.workDir as String, new JNLPLauncher())
        node.nodeDescription = "Agent of the pool ${spec.poolName}".toString()
        node.numExecutors = spec.executors as int
        node.labelString = spec.labels.join(' ')
        node.mode = spec.unlabelled ? Node.Mode.NORMAL : Node.Mode.EXCLUSIVE
        node.retentionStrategy = new RetentionStrategy.Always()
        // By default Jenkins takes an agent offline at 1 GiB of free space, which is all that a small one has.
        node.nodeProperties.addAll([AgentMarks.initial(spec), new DiskSpaceMonitorNodeProperty('10MiB', '10MiB', '100MiB', '100MiB')] + fromPlugin(KEEP_THROUGH_CASC))
        return node
    }

    /** An instance of a plugin's class, in a list that is empty without that plugin. */
    private static List<Object> fromPlugin(String className) {
        try {
            return [Jenkins.get().pluginManager.uberClassLoader.loadClass(className).newInstance()]
        } catch (ClassNotFoundException ignored) {
            return []
        }
    }

    private static AgentMarks ours(Map request) {
        Node node = Jenkins.get().getNode(request.name as String)
        AgentMarks marks = AgentMarks.of(node)
        if (node != null && marks == null) {
            throw new IllegalStateException("the node ${request.name} is not a pool's")
        }
        return marks
    }

    static Map drain(Map request) {
        AgentMarks marks = ours(request)
        Queue.withLock({ -> marks?.mark('DRAINED', true) } as Callable)
        marks?.save()
        return [:]
    }

    /** A home that was restored from a snapshot may not know that an agent has had its build since. */
    static void drainSingleUse() {
        Jenkins.get().nodes.findResults { Node node -> AgentMarks.of(node) }.findAll { AgentMarks marks -> marks.flag('SINGLE_USE') }*.mark('DRAINED', true)
    }

    /** Builds are assigned under the same lock, so none can slip in between the test and the removal. */
    static Map retire(Map request) {
        return Queue.withLock({ ->
            Node node = ours(request)?.node
            if (node != null) {
                if (node.toComputer()?.idle == false || resumingOn(node)) {
                    return [removed: false]
                }
                Jenkins.get().removeNode(node)
            }
            return [removed: true]
        } as Callable)
    }

    /** AgentNodeListener ends the builds, as it does when a person removes the node. */
    static Map kill(Map request) {
        Node node = ours(request)?.node
        if (node != null) {
            node.toComputer()?.executors?.each { Executor executor -> tell(executor, "Agent ${node.nodeName} is lost: ${request.why}") }
            Jenkins.get().removeNode(node)
        }
        return [:]
    }

    /** Only a Pipeline's log can be written to from outside its build. */
    private static void tell(Executor executor, String line) {
        Queue.Executable run = executor.currentExecutable?.parentExecutable
        if (run?.respondsTo('asFlowExecutionOwner')) {
            try {
                run.asFlowExecutionOwner()?.listener?.logger?.println(line)
            } catch (IOException ignored) {
                // The build must end even if its log is broken.
            }
        }
    }

    static void endBuilds(Node node) {
        Computer computer = node.toComputer()
        computer?.allExecutors?.findAll { Executor executor -> executor.busy }?.each { Executor executor ->
            CauseOfInterruption[] causes = fromPlugin(RETRYABLE_CAUSE) as CauseOfInterruption[]
            if (!cancelBlock(executor, causes)) {
                executor.interrupt(Result.ABORTED, causes)
            }
        }
        resumingOn(node).each { Queue.Item item -> Queue.instance.cancel(item) }
    }

    /**
     * Ends a Pipeline's node block as Pipeline does for a cloud's agent. An interrupt can lose
     * its causes on the way, and retry(conditions: [agent()]) needs them; there is no public way.
     */
    private static boolean cancelBlock(Executor executor, CauseOfInterruption[] causes) {
        Object task = executor.currentExecutable?.parent
        if (!task?.respondsTo('withExecution')) {
            return false
        }
        try {
            Throwable failure = (Throwable) task.class.classLoader.loadClass(FLOW_INTERRUPTED).newInstance(Result.ABORTED, false, causes)
            task.withExecution({ Object step -> step.@body ? step.@body.cancel(failure) : executor.interrupt(Result.ABORTED, causes) } as Consumer)
            return true
        } catch (Exception ignored) {
            return false
        }
    }

    private static List<Queue.Item> resumingOn(Node node) {
        return AgentMarks.of(node).flag('USED') ? Queue.instance.items.findAll { Queue.Item item -> AgentFence.resumesOn(item) == node.nodeName } : []
    }
}
