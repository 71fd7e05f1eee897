// The last init script. It returns only when the supervisor has configured Jenkins and opens it.
File dir = new File(System.getenv('MAJORDOMO_RUN_DIR'))
try {
    GroovyClassLoader loader = new GroovyClassLoader(jenkins.model.Jenkins.get().pluginManager.uberClassLoader)
    loader.addClasspath(new File(dir, 'bridge').path)
    loader.loadClass('Bridge').newInstance(dir, loader).serveUntilOpened()
} catch (Throwable failure) {
    // Jenkins only logs an exception here, and would then open unhardened.
    new File(dir, 'bridge-failure').setText(failure.toString(), 'UTF-8')
    throw new Error('The bridge could not start', failure)
}
