import hudson.init.InitMilestone
import hudson.model.Computer
import hudson.model.Label
import hudson.model.Node
import hudson.model.Queue
import hudson.model.labels.LabelAtom
import hudson.remoting.Channel
import java.util.concurrent.Callable
import jenkins.model.Jenkins

/** Describes the queue and our nodes at one instant. The fields are those of State in internal/agents. */
class AgentState {
    private static final long LONGEST_WAIT = 25_000

    AgentChanges changes
    AgentHealth health
    private volatile long readySince = 0

    Map read(Map query) {
        changes.await(query.since as Map, Math.min(query.wait as long, LONGEST_WAIT))
        Jenkins jenkins = Jenkins.get()
        if (jenkins.initLevel != InitMilestone.COMPLETED || jenkins.terminating) {
            return [ready: false]
        }
        readySince = readySince ?: System.currentTimeMillis()

        // Only the copying needs the lock; the queue's items and labels do not change afterwards.
        List<Queue.BuildableItem> items = null
        Map state = Queue.withLock({ ->
            long now = System.currentTimeMillis()
            items = jenkins.queue.buildableItems
            items.removeAll(jenkins.queue.pendingItems as Set)
            return [cursor: [boot: changes.boot, changes: changes.current()], readyFor: now - readySince, nodes: nodes(now)]
        } as Callable)
        return state + [ready: true, quietingDown: jenkins.quietingDown] + demand(items, query.pools as List<Map>, state.nodes as List<Map>)
    }

    private List<Map> nodes(long now) {
        return Jenkins.get().nodes.findResults { Node node -> AgentMarks.of(node) }.collect { AgentMarks marks ->
            Computer computer = marks.node.toComputer()
            Channel channel = (Channel) computer?.channel
            // An agent is online, and can get a build, a moment before the listeners hear of it.
            if (channel != null && marks.time('CONNECTED') == 0) {
                marks.mark('CONNECTED', now)
            }
            long readyAt = Math.max(marks.time('CONNECTED'), readySince)
            return health.describe(marks.node.nodeName, channel, now) + [
                name            : marks.node.nodeName,
                pool            : marks.text('POOL'),
                revision        : marks.text('REVISION'),
                executors       : marks.node.numExecutors,
                singleUse       : marks.flag('SINGLE_USE'),
                age             : now - marks.time('CREATED'),
                firstConnectedAt: marks.time('CONNECTED'),
                suspended       : computer?.temporarilyOffline ?: false,
                drained         : marks.flag('DRAINED'),
                busy            : computer?.countBusy() ?: 0,
                idle            : computer == null || computer.idle,
                idleFor         : now - Math.max(computer?.idleStartMilliseconds ?: 0L, marks.flag('USED') ? 0L : readyAt),
                used            : marks.flag('USED'),
                finished        : marks.flag('FINISHED'),
            ]
        }
    }

    /** Matches each label once, however many items carry it, and flags the nodes that Pipelines wait for. */
    private static Map demand(List<Queue.BuildableItem> items, List<Map> pools, List<Map> nodes) {
        Map<String, Map> byName = nodes.collectEntries { Map node -> [node.name, node] }
        List<Set<LabelAtom>> atoms = pools.collect { Map pool -> Label.parse(pool.labels.join(' ')) }
        Map<Label, Integer> indexes = new HashMap<>()
        List<List<Integer>> matches = []
        List<Long> waitingSince = []
        List<Integer> queue = []
        for (Queue.BuildableItem item : items.sort { Queue.Item waiting -> waiting.inQueueSince }) {
            Label label = item.assignedLabel
            if (label != null && byName.containsKey(label.name) && AgentFence.resumesOn(item) != null) {
                byName[label.name].wanted = true
                continue
            }
            if (!indexes.containsKey(label)) {
                indexes.put(label, matches.size())
                waitingSince << item.inQueueSince
                matches << (0..<pools.size()).findAll { int i -> label == null ? pools[i].unlabelled : label.matches(atoms[i]) }
            }
            queue << indexes.get(label)
        }
        return [matches: matches, waitingSince: waitingSince, queue: queue]
    }
}
