/** The verbs by which a provisioner outside Jenkins manages build agents. */
class AgentVerbs {
    private final AgentChanges changes = new AgentChanges()
    private final AgentHealth health = new AgentHealth()
    private final AgentListeners listeners = new AgentListeners(changes, health)

    /** Serves a managed Jenkins from its boot on, and returns the verbs by name. */
    static Map<String, Closure<Map>> install() {
        AgentNodes.drainSingleUse()
        return new AgentVerbs().start()
    }

    Map<String, Closure<Map>> start() {
        listeners.register()
        health.start()
        AgentState state = new AgentState(changes: changes, health: health)
        return [
            state : { Map request -> state.read(request) },
            create: { Map request -> AgentNodes.create(request) },
            drain : { Map request -> AgentNodes.drain(request) },
            retire: { Map request -> AgentNodes.retire(request) },
            kill  : { Map request -> AgentNodes.kill(request) },
        ]
    }

    void stop() {
        listeners.unregister()
        health.stop()
        changes.raise()
    }
}
