import hudson.model.Cause
import hudson.model.CauseAction
import hudson.model.FreeStyleProject
import hudson.model.Node
import hudson.model.Result
import hudson.model.Run
import hudson.scheduler.CronTabList
import hudson.scheduler.Hash
import hudson.slaves.DumbSlave
import hudson.slaves.JNLPLauncher
import hudson.util.Secret
import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.TimeUnit
import javaposse.jobdsl.plugin.actions.GeneratedJobsAction
import javax.xml.transform.stream.StreamSource
import jenkins.model.Jenkins
import jenkins.util.Timer

/** Keeps the seed jobs and their agent as planned. It notes in progress what a failure is about. */
class Seeds {
    static final String AGENT = 'seed-job-agent'
    /** A file in a job's directory that marks it as one of our seeds. */
    static final String MARK = 'majordomo-seed'
    static final String RETRY = 'The last build failed'
    /** The number of each seed job's last build that has its retry. */
    static final Map<String, Integer> retried = new ConcurrentHashMap<>()

    final Jenkins jenkins = Jenkins.get()
    final Map plan
    final Map progress

    Seeds(Map plan, Map progress) {
        this.plan = plan
        this.progress = progress
    }

    Seeds check() {
        for (Map seed : plan.jobs) {
            seed.schedules?.each { String field, String schedule ->
                progress.putAll(reason: 'SeedJobInvalid', source: "seed job $seed.id, field $field".toString())
                CronTabList.create(schedule, Hash.from(seed.name as String))
            }
            progress.putAll(reason: 'SeedJobInvalid', source: "seed job $seed.id".toString())
            if (seed.gitHubApp && jenkins.getPlugin('github-branch-source') == null) {
                throw new IllegalStateException('a GitHub App credential needs the plugin github-branch-source: add it to spec.master.plugins')
            }
            Object existing = jenkins.getItem(seed.name as String)
            if (existing != null && !(existing instanceof FreeStyleProject)) {
                throw new IllegalStateException("$seed.name exists and is not a freestyle job: rename it, or change the seed job's id")
            }
        }
        this
    }

    /** Returns the names of the seed jobs. */
    Set<String> apply() {
        progress.putAll(reason: 'SeedJobInvalid', source: 'the seed agent')
        setAgent()
        Set<String> names = plan.jobs*.name ?: []
        for (Map seed : plan.jobs) {
            progress.source = "seed job $seed.id".toString()
            setJob(seed)
        }
        for (FreeStyleProject job : jenkins.getItems(FreeStyleProject)) {
            if (!names.contains(job.name) && new File(job.rootDir, MARK).exists()) {
                job.getAction(GeneratedJobsAction)?.items?.each { Object generated ->
                    if (generated.respondsTo('makeDisabled')) {
                        generated.makeDisabled(true)
                    }
                }
                job.delete()
            }
        }
        names
    }

    void setAgent() {
        Node agent = jenkins.getNode(AGENT)
        if (!plan.agent && agent != null) {
            jenkins.removeNode(agent)
        } else if (plan.agent && agent == null) {
            agent = new DumbSlave(AGENT, '/home/jenkins', new JNLPLauncher())
            agent.numExecutors = 5
            agent.mode = Node.Mode.EXCLUSIVE
            agent.labelString = AGENT
            Object keep = jenkins.getDescriptor('io.jenkins.plugins.casc.core.CascKeepNode')
            if (keep != null) {
                agent.nodeProperties.add(keep.clazz.newInstance())
            }
            jenkins.addNode(agent)
        }
    }

    void setJob(Map seed) {
        if (seed.gitHubApp) {
            setGitHubApp(seed.gitHubApp as Map)
        }
        FreeStyleProject job = jenkins.getItem(seed.name as String) as FreeStyleProject
        InputStream xml = new ByteArrayInputStream((seed.xml as String).getBytes('UTF-8'))
        boolean created = job == null
        if (created) {
            // From XML, because only that way keeps the numbers of builds that are already on disk.
            job = jenkins.createProjectFromXML(seed.name as String, xml) as FreeStyleProject
        } else if (seed.update) {
            job.updateByXml(new StreamSource(xml))
        }
        new File(job.rootDir, MARK).createNewFile()
        if (seed.build || created) {
            job.scheduleBuild2(0, new CauseAction(new Cause.RemoteCause('Majordomo', 'The seed job or its pod changed')))
        }
    }

    void setGitHubApp(Map app) {
        ClassLoader plugins = jenkins.pluginManager.uberClassLoader
        Object credential = plugins.loadClass('org.jenkinsci.plugins.github_branch_source.GitHubAppCredentials').newInstance(
            plugins.loadClass('com.cloudbees.plugins.credentials.CredentialsScope').GLOBAL, app.id, 'For seed jobs', app.appID, Secret.fromString(app.privateKey as String))
        Object provider = plugins.loadClass('com.cloudbees.plugins.credentials.SystemCredentialsProvider').instance
        provider.credentials.removeAll(provider.credentials.findAll { Object each -> each.hasProperty('id') && each.id == app.id })
        provider.credentials.add(credential)
        provider.save()
    }

    /** Reports each seed job's last build, and sees to it that a failed one is tried again. */
    static List<Map> follow(Set<String> names) {
        names.sort(false).collect { String name ->
            FreeStyleProject job = Jenkins.get().getItem(name) as FreeStyleProject
            Run last = job?.lastCompletedBuild
            // During a retry, the failure still stands.
            List<Cause> next = job?.queueItem?.causes ?: (job?.building ? job.lastBuild.causes : [])
            if (last == null || next.any { Cause cause -> !cause.shortDescription.contains(RETRY) }) {
                return [name: name]
            }
            if (last.result == Result.FAILURE && retried.put(name, last.number) != last.number) {
                retryLater(job, last)
            }
            [name: name, number: last.number, result: last.result.toString(), log: last.result == Result.SUCCESS ? [] : last.getLog(200)]
        }
    }

    /** Nothing else would notice that Git is back, or that the DSL has been fixed. */
    static void retryLater(FreeStyleProject job, Run failed) {
        int failures = failed.number - (job.lastSuccessfulBuild?.number ?: 0)
        Runnable retry = {
            if (Jenkins.get().getItem(job.name).is(job) && job.lastBuild?.number == failed.number && !job.inQueue) {
                job.scheduleBuild2(0, new CauseAction(new Cause.RemoteCause('Majordomo', RETRY)))
            }
        }
        Timer.get().schedule(retry, 5L << Math.min(failures, 8), TimeUnit.SECONDS)
    }
}
