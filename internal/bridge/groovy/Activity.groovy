import hudson.model.Item
import hudson.model.Run
import hudson.model.TaskListener
import hudson.model.listeners.ItemListener
import hudson.model.listeners.RunListener
import java.util.concurrent.TimeUnit
import jenkins.model.Jenkins
import jenkins.util.Timer

/** Counts what happens to jobs and builds, and remembers where, so that a snapshot need not search. */
class Activity {
    static final long NEARLY_FULL_BYTES = 16 << 20

    long counter = 1
    Set<String> directories = []

    Activity() {
        RunListener.all().add(new BuildActivity(this))
        ItemListener.all().add(new JobActivity(activity: this))
        Timer.get().scheduleWithFixedDelay(this.&noteRunningBuilds, 30, 30, TimeUnit.SECONDS)
    }

    /** A lost node then costs half a minute of a build's log, and its Pipeline resumes where it was. */
    void noteRunningBuilds() {
        for (Object executor : Jenkins.get().computers.collectMany { Object computer -> computer.allExecutors }) {
            Object work = executor.currentExecutable
            Object run = work?.parentExecutable ?: work
            if (run instanceof Run) {
                changed(run.rootDir)
            }
        }
    }

    /** Jenkins tries once to write a finished build's record, and without that forgets the build at its next start. */
    void saveOnceThereIsRoom(Run run) {
        try {
            if (run.rootDir.exists()) {
                run.save()
                changed(run.rootDir)
            }
        } catch (IOException ignored) {
            Timer.get().schedule({ -> saveOnceThereIsRoom(run) } as Runnable, 2, TimeUnit.SECONDS)
        }
    }

    synchronized void changed(File directory) {
        if (directory != null) {
            directories << Jenkins.get().rootDir.toPath().relativize(directory.toPath()).toString()
        }
        counter++
        notifyAll()
    }

    /** Waits for a change after the given count, and hands over the directories since the last call. */
    synchronized Map await(long after, long millis) {
        if (counter <= after && millis > 0) {
            wait(millis)
        }
        Map answer = [counter: counter, changed: directories]
        directories = []
        answer
    }
}

class BuildActivity extends RunListener<Run> {
    final Activity activity

    BuildActivity(Activity activity) {
        super(Run)
        this.activity = activity
    }

    @Override
    void onStarted(Run run, TaskListener listener) {
        activity.changed(run.rootDir)
        // A Pipeline has no state to resume from until its script has been compiled.
        Timer.get().schedule({ -> if (run.building) { activity.changed(run.rootDir) } } as Runnable, 5, TimeUnit.SECONDS)
    }

    @Override
    void onFinalized(Run run) {
        activity.changed(run.rootDir)
        if (run.rootDir.usableSpace < Activity.NEARLY_FULL_BYTES) {
            activity.saveOnceThereIsRoom(run)
        }
    }

    @Override
    void onDeleted(Run run) { activity.changed(run.rootDir) }
}

class JobActivity extends ItemListener {
    Activity activity

    @Override
    void onCreated(Item item) { activity.changed(item.rootDir) }

    @Override
    void onUpdated(Item item) { activity.changed(item.rootDir) }

    @Override
    void onDeleted(Item item) { activity.changed(item.rootDir) }

    @Override
    void onLocationChanged(Item item, String from, String to) { activity.changed(new File(Jenkins.get().rootDir, 'jobs')) }
}
