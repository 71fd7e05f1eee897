class FilterModule:
    def filters(self):
        return {"b64encode": lambda _: "mine"}
