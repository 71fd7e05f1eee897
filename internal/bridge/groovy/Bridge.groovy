import com.sun.net.httpserver.HttpExchange
import com.sun.net.httpserver.HttpHandler
import com.sun.net.httpserver.HttpServer
import groovy.json.JsonOutput
import groovy.json.JsonSlurperClassic
import hudson.ExtensionList
import hudson.model.RestartListener
import hudson.model.RootAction
import hudson.model.listeners.ItemListener
import hudson.model.queue.QueueTaskDispatcher
import hudson.security.ACL
import hudson.security.ACLContext
import hudson.util.DaemonThreadFactory
import java.security.MessageDigest
import java.util.concurrent.CountDownLatch
import java.util.concurrent.Executors
import jenkins.model.Jenkins
import org.kohsuke.stapler.WebApp

/** Serves the supervisor on loopback, outside Jenkins' filters, so that no security realm can lock it out. */
class Bridge extends ItemListener implements HttpHandler {
    final Jenkins jenkins = Jenkins.get()
    final File dir
    final GroovyClassLoader loader
    final Object hold = QueueTaskDispatcher.all().find { Object each -> each.class.name == 'MajordomoHold' }
    final Activity activity = new Activity()
    final CountDownLatch opened = new CountDownLatch(1)
    volatile boolean serving
    volatile Map settings
    Map<String, Closure<Map>> agentVerbs

    Bridge(File dir, GroovyClassLoader loader) {
        this.dir = dir
        this.loader = loader
    }

    void serveUntilOpened() {
        if (hold == null) {
            throw new IllegalStateException('The init script that holds builds back did not run')
        }
        ItemListener.all().add(this)
        HttpServer server = HttpServer.create(new InetSocketAddress('127.0.0.1', readSettings().port as int), 0)
        server.executor = Executors.newCachedThreadPool(new DaemonThreadFactory())
        server.createContext('/', this)
        server.start()
        opened.await()
    }

    Map readSettings() {
        settings = new JsonSlurperClassic().parse(new File(dir, 'settings.json'), 'UTF-8') as Map
    }

    @Override
    void handle(HttpExchange exchange) {
        int status = 200
        Map answer
        String token = exchange.requestHeaders.getFirst('X-Majordomo-Token') ?: ''
        ACLContext system = ACL.as2(ACL.SYSTEM2)
        try {
            if (exchange.requestMethod == 'POST' && MessageDigest.isEqual(token.bytes, (settings.token as String).bytes)) {
                Thread.currentThread().contextClassLoader = jenkins.pluginManager.uberClassLoader
                answer = call(exchange.requestURI.path, new JsonSlurperClassic().parseText(exchange.requestBody.getText('UTF-8') ?: '{}') as Map)
                status = answer == null ? 404 : 200
            } else {
                status = 403
            }
        } catch (Throwable failure) {
            failure.printStackTrace()
            status = 500
            answer = [error: failure.toString()]
        } finally {
            system.close()
        }
        byte[] body = JsonOutput.toJson(answer ?: [:]).getBytes('UTF-8')
        exchange.sendResponseHeaders(status, body.length)
        exchange.responseBody.write(body)
        exchange.close()
    }

    Map call(String verb, Map request) {
        switch (verb) {
            case '/apply':
                return apply()
            case '/open':
                if (jenkins.nodes.any { Object node -> node.nodeName != 'seed-job-agent' }) {
                    agents() // their fences must stand before any of them reconnects
                }
                opened.countDown()
                return [:]
            case '/state':
                return activity.await(request.after as long, request.waitMillis as long) +
                    [serving: serving, version: Jenkins.VERSION, seeds: hold.seedJobs ? part('Seeds').follow(hold.seedJobs) : []]
            case '/drain':
                return drain(request.cancel as boolean)
            case ~'/agents/.*':
                return agents()[verb - '/agents/']?.call(request)
        }
        null
    }

    /** Parts are compiled when first needed: that takes time, and needs their plugins. */
    Class part(String name) {
        loader.loadClass(name)
    }

    synchronized Map<String, Closure<Map>> agents() {
        agentVerbs = agentVerbs ?: part('AgentVerbs').install()
    }

    Map apply() {
        readSettings()
        Map plan = new JsonSlurperClassic().parse(new File(dir, 'plan.json'), 'UTF-8') as Map
        Map progress = [reason: 'PluginFailed', dirty: false]
        try {
            String failed = jenkins.pluginManager.failedPlugins.collect { Object plugin -> "$plugin.name: $plugin.cause.message" }.join('; ')
            if (failed) {
                throw new IllegalStateException(failed)
            }
            // What can be checked is, before anything changes.
            Object files = plan.casc || plan.groovy ? part('UserFiles').newInstance(plan, progress).check() : null
            Object seeds = plan.seeds ? part('Seeds').newInstance(plan.seeds, progress).check() : null

            progress.putAll(reason: 'BaseConfigurationFailed', source: null, dirty: true)
            part('BaseSettings').apply(plan, this)
            files?.apply()
            if (seeds) {
                hold.seedJobs = seeds.apply()
            }
            activity.changed(null)
            [:]
        } catch (Throwable failure) {
            failure.printStackTrace()
            List<Throwable> causes = []
            for (Throwable cause = failure; cause != null && !causes.contains(cause); cause = cause.cause) {
                causes << cause
            }
            Integer line = causes.collectMany { Throwable cause -> cause.stackTrace as List }.find { Object frame -> frame.fileName == 'UserScript.groovy' }?.lineNumber
            [failure: [line: line] + progress + [causes: causes.collect { Throwable cause -> [type: cause.class.name, message: cause.message] }]]
        }
    }

    Map drain(boolean cancel) {
        if (cancel) {
            jenkins.doCancelQuietDown()
            return [:]
        }
        if (!jenkins.quietingDown) {
            jenkins.doQuietDown()
        }
        List<String> builds = jenkins.computers.collectMany { Object computer -> computer.allExecutors }.
            findAll { Object executor -> executor.currentExecutable != null && executor.asynchronousExecution?.blocksRestart() != false }.
            collect { Object executor -> executor.currentExecutable.toString() }
        [ready: RestartListener.isAllReady(), waitingFor: builds]
    }

    @Override
    void onLoaded() {
        // Root actions are registered beside the init scripts, so only now is /cli sure to be there.
        ExtensionList<RootAction> actions = ExtensionList.lookup(RootAction)
        actions.removeAll(actions.findAll { RootAction action -> action.urlName == 'cli' })
        jenkins.actions.removeAll(jenkins.actions.findAll { Object action -> action.urlName == 'cli' })
        File held = new File(jenkins.rootDir, 'queue.xml.held')
        if (held.exists()) {
            jenkins.queue.save()
            held.delete()
        }
        hold.holding = false
        jenkins.queue.scheduleMaintenance()
        Thread.startDaemon('majordomo-serving') {
            while (!(WebApp.get(jenkins.servletContext).app instanceof Jenkins)) {
                Thread.sleep(10)
            }
            serving = true
            activity.changed(null)
        }
    }
}
