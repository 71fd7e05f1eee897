import java.util.concurrent.TimeUnit

/** Counts the changes to the queue and the nodes, and wakes those who wait for one. */
class AgentChanges {
    final String boot = UUID.randomUUID().toString()
    private long count = 0

    synchronized long current() { return count }

    synchronized void raise() {
        count++
        notifyAll()
    }

    synchronized void await(Map since, long millis) {
        long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis)
        while (since.boot == boot && since.changes == count && System.nanoTime() < end) {
            TimeUnit.NANOSECONDS.timedWait(this, end - System.nanoTime())
        }
    }
}
