IMG ?= localhost/memcached-operator:dev
PULL_POLICY ?= IfNotPresent

CRDS = $(addprefix -f ,$(wildcard deploy/crds/*_crd.yaml))
RBAC = -f deploy/service_account.yaml -f deploy/role.yaml -f deploy/role_binding.yaml

.PHONY: run install uninstall deploy undeploy docker-build docker-push test

run: install
	ANSIBLE_GATHERING=explicit ansible-operator run

install:
	kubectl apply $(CRDS)

uninstall:
	kubectl delete --ignore-not-found $(CRDS)

deploy: install
	kubectl apply $(RBAC)
	sed -e 's|{{ REPLACE_IMAGE }}|$(IMG)|' -e 's|{{ pull_policy.* }}|$(PULL_POLICY)|' deploy/operator.yaml | kubectl apply -f -

undeploy:
	kubectl delete --ignore-not-found -f deploy/operator.yaml $(RBAC)

docker-build:
	majordomo ansible build $(IMG)

docker-push:
	majordomo ansible build $(IMG) --push

test:
	ansible-playbook -i localhost, -c local -e 'ansible_python_interpreter={{ansible_playbook_python}}' \
		-e "operator_namespace=$$(kubectl config view --minify -o 'jsonpath={..namespace}')" tests/*.yml
