# Settings of crd-ref-docs, which writes docs/reference.md.
processor:
  ignoreTypes: ["List$"]
  ignoreFields: ["TypeMeta$"]
render:
  kubernetesVersion: "1.34"
