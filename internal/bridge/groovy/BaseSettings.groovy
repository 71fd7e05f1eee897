import hudson.AbortException
import hudson.ExtensionList
import hudson.model.ListView
import hudson.model.Node
import hudson.model.User
import hudson.security.AuthorizationStrategy
import hudson.security.FullControlOnceLoggedInAuthorizationStrategy
import hudson.security.HudsonPrivateSecurityRealm
import hudson.security.SecurityRealm
import hudson.security.csrf.DefaultCrumbIssuer
import io.fabric8.kubernetes.api.model.Pod
import io.fabric8.kubernetes.client.utils.Serialization
import javaposse.jobdsl.plugin.ExecuteDslScripts
import javaposse.jobdsl.plugin.GlobalJobDslSecurityConfiguration
import jenkins.model.Jenkins
import jenkins.model.JenkinsLocationConfiguration
import jenkins.security.ApiTokenProperty
import jenkins.slaves.JnlpAgentReceiver
import org.csanchez.jenkins.plugins.kubernetes.KubernetesCloud
import org.csanchez.jenkins.plugins.kubernetes.pod.decorator.PodDecorator
import org.csanchez.jenkins.plugins.kubernetes.pod.decorator.PodDecoratorException
import org.jenkinsci.plugins.workflow.flow.StepListener
import org.jenkinsci.plugins.workflow.steps.Step
import org.jenkinsci.plugins.workflow.steps.StepContext

/** The hardening and wiring that precede the user's configuration. */
class BaseSettings {
    static void apply(Map plan, Object bridge) {
        Jenkins jenkins = Jenkins.get()
        ExtensionList<PodDecorator> decorators = ExtensionList.lookup(PodDecorator)
        if (!decorators.any { PodDecorator each -> each instanceof BuildPodGuard }) {
            decorators.add(new BuildPodGuard(bridge: bridge))
        }
        ExtensionList<StepListener> listeners = ExtensionList.lookup(StepListener)
        if (listeners.get(PipelineDslGuard) == null) {
            listeners.add(new PipelineDslGuard())
        }
        if (plan.base) {
            listeners.get(PipelineDslGuard).allowed = plan.base.pipelineDSL as boolean
            harden(jenkins, plan.base as Map)
            connect(jenkins, plan.base as Map)
            jenkins.save()
        }
        if (plan.account) {
            setAgentKey(plan.account.agentKey as String)
            if (plan.account.user) {
                setAccount(jenkins, plan.account as Map)
            }
        }
    }

    static void harden(Jenkins jenkins, Map base) {
        jenkins.numExecutors = 0
        jenkins.mode = Node.Mode.EXCLUSIVE
        jenkins.noUsageStatistics = true
        if (jenkins.securityRealm == SecurityRealm.NO_AUTHENTICATION) {
            jenkins.securityRealm = new HudsonPrivateSecurityRealm(false, false, null)
        }
        if (jenkins.authorizationStrategy instanceof AuthorizationStrategy.Unsecured) {
            jenkins.authorizationStrategy = new FullControlOnceLoggedInAuthorizationStrategy(allowAnonymousRead: false)
        }
        if (base.csrf && jenkins.crumbIssuer == null) {
            jenkins.crumbIssuer = new DefaultCrumbIssuer(true)
        }
    }

    static void connect(Jenkins jenkins, Map base) {
        if (base.rootURL) {
            JenkinsLocationConfiguration.get().url = base.rootURL as String
        }
        KubernetesCloud cloud = jenkins.getCloud('kubernetes') as KubernetesCloud
        if (cloud == null) {
            cloud = new KubernetesCloud('kubernetes')
            jenkins.clouds.add(cloud)
        }
        cloud.serverUrl = base.kubernetesURL as String
        cloud.namespace = base.namespace as String
        cloud.jenkinsUrl = base.serviceURL as String
        cloud.jenkinsTunnel = base.tunnel as String
        cloud.retentionTimeout = 15

        ['seed-jobs': '.*job-dsl-seed.*', 'non-seed-jobs': '((?!seed)(?!jenkins).)*'].each { String name, String pattern ->
            if (jenkins.getView(name) == null) {
                ListView view = new ListView(name, jenkins)
                view.includeRegex = pattern
                jenkins.addView(view)
            }
        }
        GlobalJobDslSecurityConfiguration dsl = ExtensionList.lookupSingleton(GlobalJobDslSecurityConfiguration)
        dsl.useScriptSecurity = false
        dsl.save()
        if (base.knownHosts) {
            // By name, since an older Git client has neither class.
            Object verification = jenkins.getDescriptorOrDie(BaseSettings.classLoader.loadClass('org.jenkinsci.plugins.gitclient.GitHostKeyVerificationConfiguration'))
            verification.sshHostKeyVerificationStrategy = BaseSettings.classLoader.
                loadClass('org.jenkinsci.plugins.gitclient.verifier.ManuallyProvidedKeyVerificationStrategy').newInstance(base.knownHosts)
        }
    }

    /** Agents' secrets derive from this key, so the manager knows the seed agent's without asking. */
    static void setAgentKey(String key) {
        Object stored = JnlpAgentReceiver.SLAVE_SECRET
        synchronized (stored) {
            stored.store(key.decodeBase64())
            stored.@key = null
            stored.@mac = null
        }
    }

    static void setAccount(Jenkins jenkins, Map account) {
        File marker = new File(jenkins.rootDir, 'operatorUserCreated')
        String previous = marker.exists() ? marker.getText('UTF-8') : ''
        if (previous && previous != account.user) {
            User.getById(previous, false)?.delete()
        }
        User user = new HudsonPrivateSecurityRealm(false, false, null).createAccount(account.user as String, account.password as String)
        marker.setText(account.user as String, 'UTF-8')

        ApiTokenProperty tokens = user.getProperty(ApiTokenProperty)
        tokens.tokenList.findAll { Object token -> token.name == 'majordomo' }.each { Object token -> tokens.revokeToken(token.uuid as String) }
        if (account.token) {
            tokens.addFixedNewToken('majordomo', account.token as String)
        }
        user.save()
    }
}

/** Shows each build pod to the supervisor, which refuses it or hands it back restricted. */
class BuildPodGuard implements PodDecorator {
    Object bridge

    @Override
    Pod decorate(KubernetesCloud cloud, Pod pod) {
        HttpURLConnection connection = new URL(bridge.settings.guardURL as String).openConnection(Proxy.NO_PROXY) as HttpURLConnection
        connection.doOutput = true
        connection.setRequestProperty('X-Majordomo-Token', bridge.settings.token as String)
        connection.outputStream.withStream { OutputStream body -> body.write(Serialization.asJson(pod).getBytes('UTF-8')) }
        if (connection.responseCode != 200) {
            throw new PodDecoratorException(connection.errorStream.getText('UTF-8'))
        }
        Serialization.unmarshal(connection.inputStream.getText('UTF-8'), Pod)
    }
}

/** Seed jobs need Job DSL's script security off, which would let any Jenkinsfile run code in the controller. */
class PipelineDslGuard implements StepListener {
    volatile boolean allowed

    @Override
    void notifyOfNewStep(Step step, StepContext context) {
        if (!allowed && step.hasProperty('delegate') && step.delegate instanceof ExecuteDslScripts &&
            !ExtensionList.lookupSingleton(GlobalJobDslSecurityConfiguration).useScriptSecurity) {
            context.onFailure(new AbortException('A Pipeline may not run Job DSL, which would control Jenkins. ' +
                'Use spec.seedJobs, or set spec.buildPods.allowControllerAccess in the Jenkins resource.'))
        }
    }
}
