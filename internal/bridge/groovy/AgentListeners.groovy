import groovy.transform.CompileStatic
import hudson.ExtensionList
import hudson.model.Computer
import hudson.model.Executor
import hudson.model.ExecutorListener
import hudson.model.Node
import hudson.model.OneOffExecutor
import hudson.model.Queue
import hudson.model.TaskListener
import hudson.model.queue.CauseOfBlockage
import hudson.model.queue.QueueListener
import hudson.model.queue.QueueTaskDispatcher
import hudson.model.queue.WorkUnit
import hudson.slaves.ComputerListener
import hudson.slaves.OfflineCause
import java.util.concurrent.TimeUnit
import jenkins.model.NodeListener
import jenkins.util.Timer

/** Keeps the marks of our nodes true, and tells AgentChanges of all that matters to a pool. */
class AgentListeners {
    private final Map<Class, Object> listeners

    AgentListeners(AgentChanges changes, AgentHealth health) {
        listeners = [
            (QueueTaskDispatcher): new AgentFence(),
            (QueueListener)      : new AgentQueueListener(changes: changes),
            (ExecutorListener)   : new AgentExecutorListener(changes: changes),
            (ComputerListener)   : new AgentComputerListener(changes: changes, health: health),
            (NodeListener)       : new AgentNodeListener(changes: changes, health: health),
        ]
    }

    void register() { listeners.each { Class type, Object listener -> ExtensionList.lookup(type).add(listener) } }

    void unregister() { listeners.each { Class type, Object listener -> ExtensionList.lookup(type).remove(listener) } }
}

/** Keeps new builds off used and drained agents. Only a Pipeline that resumes there may pass. */
class AgentFence extends QueueTaskDispatcher {
    /** Names the node that a resumed Pipeline waits for, or returns null. */
    static String resumesOn(Queue.Item item) {
        return item.task.respondsTo('isContinued') && item.task.isContinued() ? item.assignedLabel?.name : null
    }

    @CompileStatic
    @Override
    CauseOfBlockage canTake(Node node, Queue.BuildableItem item) {
        AgentMarks marks = AgentMarks.of(node)
        if (marks == null || !marks.fenced() || resumesOn(item) == node.getNodeName()) {
            return null
        }
        return new CauseOfBlockage.BecauseNodeIsNotAcceptingTasks(node)
    }
}

class AgentQueueListener extends QueueListener {
    AgentChanges changes

    @Override
    void onEnterBuildable(Queue.BuildableItem item) { changes.raise() }

    @Override
    void onLeaveBuildable(Queue.BuildableItem item) { changes.raise() }

    /** Runs under the queue's lock, so the fence is up before any other build can be assigned. */
    @Override
    void onLeft(Queue.LeftItem item) {
        item.outcome?.workUnits?.each { WorkUnit unit ->
            if (!(unit.executor instanceof OneOffExecutor)) {
                AgentMarks.of(unit.executor?.owner?.node)?.mark('USED', true)
            }
        }
        changes.raise()
    }
}

class AgentExecutorListener implements ExecutorListener {
    AgentChanges changes

    /** Runs off the lock and before the build, so no crash can forget that the agent was used. */
    @Override
    void taskAccepted(Executor executor, Queue.Task task) { AgentMarks.of(executor.owner.node)?.save() }

    @Override
    void taskStarted(Executor executor, Queue.Task task) { }

    @Override
    void taskCompleted(Executor executor, Queue.Task task, long duration) {
        AgentMarks marks = AgentMarks.of(executor.owner.node)
        if (marks == null) {
            return
        }
        Queue.Executable work = executor.currentExecutable
        boolean continues = work?.respondsTo('willContinue') && work.willContinue()
        if (marks.flag('SINGLE_USE') && !(executor instanceof OneOffExecutor) && !continues) {
            marks.mark('FINISHED', true)
            marks.save()
        }
        // The executor is freed just after this call, and Jenkins has no event for that.
        [20L, 500L].each { long delay -> Timer.get().schedule({ -> changes.raise() } as Runnable, delay, TimeUnit.MILLISECONDS) }
    }

    @Override
    void taskCompletedWithProblems(Executor executor, Queue.Task task, long duration, Throwable problems) {
        taskCompleted(executor, task, duration)
    }
}

class AgentComputerListener extends ComputerListener {
    AgentChanges changes
    AgentHealth health

    @Override
    void onOnline(Computer computer, TaskListener listener) {
        AgentMarks marks = AgentMarks.of(computer.node)
        if (marks == null) {
            return
        }
        health.connected(computer.name)
        if (marks.time('CONNECTED') == 0) {
            marks.mark('CONNECTED', System.currentTimeMillis())
        }
        changes.raise()
        marks.save()
    }

    @Override
    void onOffline(Computer computer, OfflineCause cause) {
        if (AgentMarks.of(computer.node) != null) {
            changes.raise()
        }
    }

    @Override
    void onTemporarilyOffline(Computer computer, OfflineCause cause) { changes.raise() }

    @Override
    void onTemporarilyOnline(Computer computer) { changes.raise() }
}

class AgentNodeListener extends NodeListener {
    AgentChanges changes
    AgentHealth health

    @Override
    protected void onCreated(Node node) { changes.raise() }

    @Override
    protected void onUpdated(Node before, Node after) { changes.raise() }

    /** Whoever removed the node, its workload goes next; Pipeline would wait five minutes for it. */
    @Override
    protected void onDeleted(Node node) {
        if (AgentMarks.of(node) != null) {
            AgentNodes.endBuilds(node)
            health.forget(node.nodeName)
            changes.raise()
        }
    }
}
