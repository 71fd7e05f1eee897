import hudson.model.User
import hudson.security.FullControlOnceLoggedInAuthorizationStrategy
import hudson.security.HudsonPrivateSecurityRealm
import jenkins.model.Jenkins
import jenkins.model.JenkinsLocationConfiguration
import jenkins.security.ApiTokenProperty

Jenkins instance = Jenkins.get()
if (!instance.useSecurity) {
    HudsonPrivateSecurityRealm realm = new HudsonPrivateSecurityRealm(false, false, null)
    instance.securityRealm = realm
    User admin = realm.createAccount('admin', UUID.randomUUID().toString())
    admin.getProperty(ApiTokenProperty).addFixedNewToken('test', System.getenv('ADMIN_TOKEN'))
    admin.save()
    instance.authorizationStrategy = new FullControlOnceLoggedInAuthorizationStrategy(allowAnonymousRead: false)
    instance.numExecutors = 0
    instance.quietPeriod = 0
    instance.save()
    JenkinsLocationConfiguration.get().url = System.getenv('OWN_URL')
}
