# Collections beyond kubernetes.core and operator_sdk.util, which the base image has.
collections: []
