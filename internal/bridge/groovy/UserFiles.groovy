import io.jenkins.plugins.casc.ConfigurationAsCode
import io.jenkins.plugins.casc.SecretSource
import io.jenkins.plugins.casc.yaml.YamlSource
import jenkins.model.Jenkins
import org.codehaus.groovy.control.CompilerConfiguration
import org.codehaus.groovy.control.customizers.ImportCustomizer

/** Applies the user's CasC files and Groovy scripts. It notes in progress what a failure is about. */
class UserFiles {
    final Map casc
    final Map groovy
    final Map progress
    final Map<Map, Script> scripts = new IdentityHashMap<>()

    UserFiles(Map plan, Map progress) {
        this.casc = plan.casc as Map ?: [:]
        this.groovy = plan.groovy as Map ?: [:]
        this.progress = progress
    }

    UserFiles check() {
        if (casc.variables) {
            SecretSource.all().each { SecretSource source -> source.init() }
        }
        for (Map variable : casc.variables) {
            if (!SecretSource.all().any { SecretSource source -> source.reveal(variable.key as String).present }) {
                progress.putAll(reason: 'VariableMissing', source: variable.source, line: variable.line)
                throw new IllegalArgumentException(variable.key as String)
            }
        }
        for (Map file : groovy.files) {
            progress.putAll(reason: 'GroovyScriptExecutionFailed', source: file.source)
            scripts[file] = compile(new File(file.path as String))
        }
        for (Map file : casc.files.findAll { Map each -> each.check }) {
            // Checking a security realm creates its users.
            progress.putAll(reason: 'CasCFailed', source: file.source, dirty: progress.dirty || file.hasRealm)
            ConfigurationAsCode.get().checkWith(YamlSource.of(new File(file.path as String).toPath()))
        }
        this
    }

    /** Gives a script what the script console would, and its Secrets. */
    Script compile(File file) {
        ImportCustomizer imports = new ImportCustomizer().addStarImports('jenkins', 'jenkins.model', 'hudson', 'hudson.model')
        Map<String, String> secrets = [:]
        new File(groovy.secretsPath as String).listFiles().each { File key -> secrets[key.name] = key.getText('UTF-8') }
        Binding binding = new Binding(out: new PrintWriter(System.out, true), secrets: secrets, secretsPath: groovy.secretsPath)
        new GroovyShell(Jenkins.get().pluginManager.uberClassLoader, binding, new CompilerConfiguration().addCompilationCustomizers(imports)).
            parse(file.getText('UTF-8'), 'UserScript.groovy')
    }

    void apply() {
        if (casc.merge && casc.files) {
            progress.putAll(reason: 'CasCFailed', source: 'the merged CasC files')
            if (!System.getenv('CASC_MERGE_STRATEGY')) {
                System.properties.putIfAbsent('casc.merge.strategy', 'override')
            }
            ConfigurationAsCode.get().configure(casc.files*.path as String[])
        } else {
            for (Map file : casc.files) {
                progress.putAll(reason: 'CasCFailed', source: file.source)
                ConfigurationAsCode.get().configure([file.path] as String[])
            }
        }
        for (Map file : groovy.files) {
            progress.putAll(reason: 'GroovyScriptExecutionFailed', source: file.source)
            scripts[file].run()
        }
        // A job that was created again over its old builds would otherwise start at 1.
        for (Object job : Jenkins.get().allItems(hudson.model.Job)) {
            if (job instanceof jenkins.model.lazy.LazyBuildMixIn.LazyLoadingJob) {
                int last = job.lazyBuildMixIn._getRuns().maxNumberOnDisk()
                if (last >= job.nextBuildNumber) {
                    job.updateNextBuildNumber(last + 1)
                }
            }
        }
    }
}
