import hudson.model.Node
import hudson.remoting.Channel
import hudson.remoting.RequestAbortedException
import hudson.util.DaemonThreadFactory
import hudson.util.NamingThreadFactory
import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.ExecutorService
import java.util.concurrent.Executors
import java.util.concurrent.ScheduledExecutorService
import java.util.concurrent.ThreadFactory
import java.util.concurrent.TimeUnit
import jenkins.model.Jenkins

/** Follows the connections of our agents, and pings them: Jenkins' own ping takes up to nine minutes. */
class AgentHealth {
    private static final long PING_SECONDS = 15

    private final Map<String, Long> connectedAt = new ConcurrentHashMap<>()
    private final Map<String, Long> disconnectedAt = new ConcurrentHashMap<>()
    private final Map<Channel, Long> pingedAt = new ConcurrentHashMap<>()

    private final ThreadFactory threads = new NamingThreadFactory(new DaemonThreadFactory(), 'Majordomo agent ping')
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(threads)
    private final ExecutorService callers = Executors.newCachedThreadPool(threads)

    void start() {
        timer.scheduleWithFixedDelay({ -> callers.execute({ -> pingAll() } as Runnable) } as Runnable, PING_SECONDS, PING_SECONDS, TimeUnit.SECONDS)
    }

    void stop() {
        timer.shutdownNow()
        callers.shutdownNow()
    }

    void connected(String name) {
        connectedAt.put(name, System.currentTimeMillis())
        disconnectedAt.remove(name)
    }

    void forget(String name) {
        connectedAt.remove(name)
        disconnectedAt.remove(name)
    }

    Map<String, Object> describe(String name, Channel channel, long now) {
        if (channel == null) {
            // An outage counts from when it is first seen here: listeners hear of it only once the channel has closed.
            return [online: false, connectedAt: connectedAt.getOrDefault(name, 0L), offlineFor: now - (disconnectedAt.putIfAbsent(name, now) ?: now)]
        }
        disconnectedAt.remove(name)
        return [
            online    : true, connectedAt: connectedAt.getOrDefault(name, 0L),
            unanswered: now - pingedAt.getOrDefault(channel, now), silent: now - channel.lastHeard,
        ]
    }

    private void pingAll() {
        Jenkins.instanceOrNull?.nodes?.each { Node node ->
            Channel channel = (Channel) AgentMarks.of(node)?.node?.channel
            if (channel != null && pingedAt.putIfAbsent(channel, System.currentTimeMillis()) == null) {
                callers.execute({ -> ping(node, channel) } as Runnable)
            }
        }
    }

    private void ping(Node node, Channel channel) {
        try {
            channel.call(node.clockDifferenceCallable)
        } catch (IOException | InterruptedException | RequestAbortedException ignored) {
            // A closed channel shows as an offline node.
        } finally {
            pingedAt.remove(channel)
        }
    }
}
