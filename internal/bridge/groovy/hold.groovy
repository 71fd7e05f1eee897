// The first init script. Init scripts hold back HTTP and agents but not builds, so this does.
import hudson.model.Node
import hudson.model.Queue
import hudson.model.queue.CauseOfBlockage
import hudson.model.queue.QueueTaskDispatcher
import jenkins.model.Jenkins

class MajordomoHold extends QueueTaskDispatcher {
    volatile boolean holding = true
    /** Names the jobs that the seed agent takes. */
    volatile Set<String> seedJobs = []

    @Override
    CauseOfBlockage canRun(Queue.Item item) {
        holding ? new MajordomoCause(shortDescription: 'Jenkins is being configured') : null
    }

    @Override
    CauseOfBlockage canTake(Node node, Queue.BuildableItem item) {
        node.nodeName == 'seed-job-agent' && !seedJobs.contains(item.task.name) ?
            new MajordomoCause(shortDescription: 'The seed agent runs only seed jobs') : null
    }
}

class MajordomoCause extends CauseOfBlockage {
    String shortDescription
}

QueueTaskDispatcher.all().add(new MajordomoHold())

// The supervisor set the saved queue aside, or its builds could have started already. Loading uses
// the file up, so the original stays until this start has succeeded.
File held = new File(Jenkins.get().rootDir, 'queue.xml.held')
if (held.exists()) {
    new File(held.parentFile, 'queue.xml').bytes = held.bytes
    Jenkins.get().queue.load()
}
