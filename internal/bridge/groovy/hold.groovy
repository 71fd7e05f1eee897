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

// The supervisor set the saved queue aside, or its builds could have started already.
File home = Jenkins.get().rootDir
if (new File(home, 'queue.xml.held').renameTo(new File(home, 'queue.xml'))) {
    Jenkins.get().queue.load()
}
