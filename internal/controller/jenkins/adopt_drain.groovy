// Drains a Jenkins that has no bridge, through the script console. Quieting down would pause Pipelines,
// and these cannot resume in the next pod, so this holds back new builds and lets the running ones end.
import groovy.json.JsonOutput
import hudson.model.Cause
import hudson.model.Executor
import hudson.model.Job
import hudson.model.Queue
import hudson.model.Result
import hudson.model.Run
import hudson.model.queue.CauseOfBlockage
import hudson.model.queue.QueueTaskDispatcher
import jenkins.model.Jenkins

class MajordomoDrain extends QueueTaskDispatcher {
    /** The hold lapses unless it is renewed, so a manager that dies or changes its mind blocks nothing. */
    volatile long until

    @Override
    CauseOfBlockage canRun(Queue.Item item) {
        boolean awaited = item.causes.any { Cause cause -> cause instanceof Cause.UpstreamCause && cause.upstreamRun?.building }
        item.task instanceof Job && !awaited && System.currentTimeMillis() < until ? new MajordomoDraining() : null
    }
}

class MajordomoDraining extends CauseOfBlockage {
    final String shortDescription = 'Jenkins is about to restart'
}

String drain(long holdMillis, boolean abort) {
    Jenkins jenkins = Jenkins.get()
    Object hold = QueueTaskDispatcher.all().find { Object each -> each.class.name == 'MajordomoDrain' }
    if (hold == null) {
        hold = new MajordomoDrain()
        QueueTaskDispatcher.all().add(hold)
    }
    hold.until = System.currentTimeMillis() + holdMillis

    List<Executor> busy = []
    Queue.withLock({ busy.addAll(jenkins.computers.collectMany { Object computer -> computer.allExecutors }.findAll { Executor executor -> executor.busy }) } as Runnable)
    // A Pipeline has an executor of its own beside those of its node blocks.
    List<Executor> builds = busy.findAll { Executor executor -> executor.currentExecutable == null || executor.currentExecutable instanceof Run }
    if (abort) {
        builds.each { Executor executor -> executor.interrupt(Result.ABORTED) }
    }
    if (!builds) {
        jenkins.queue.save()
    }
    JsonOutput.toJson(builds.collect { Executor executor -> executor.currentExecutable?.fullDisplayName ?: 'a build that is starting' })
}
