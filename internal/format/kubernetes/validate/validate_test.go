package validate

import (
	"strings"
	"testing"

	"github.com/planreview/planreview/internal/format/kubernetes/manifest"
	"github.com/planreview/planreview/internal/model"
	"github.com/planreview/planreview/internal/yamldoc"
)

func deployment(pod string) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {` + pod + `}}}}`
}

func withContainer(fields string) string {
	return deployment(`volumes: [{name: data, emptyDir: {}}], containers: [{name: web, image: web, ` + fields + `}]`)
}

func service(spec string) string {
	return `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {` + spec + `}}`
}

func ingress(spec string) string {
	return `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {` + spec + `}}`
}

func cronJob(schedule string) string {
	return `{apiVersion: batch/v1, kind: CronJob, metadata: {name: web}, spec: {schedule: "` + schedule + `",
		jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}}}`
}

// verdicts pairs manifests with a part of the cause for which they are rejected, or "" when they are accepted.
// The integration test holds a real API server to the same table.
var verdicts = []struct{ text, cause string }{
	{withContainer(`ports: [{name: http, containerPort: 80}], volumeMounts: [{name: data, mountPath: /d}]`), ""},
	{withContainer(`imagePullpolicy: Always`), "`imagePullpolicy` is not a field of Container"},
	{withContainer(`securityContext: {ports: []}`), "`ports` is not a field of SecurityContext"},
	{withContainer(`ports: [{containerPort: "80"}]`), "must be a whole number"},
	{withContainer(`ports: [{name: http}]`), "`containerPort` is required"},
	{withContainer(`ports: [{containerPort: 80800}]`), "from 1 to 65535"},
	{service(`ports: [{targetPort: 80}]`), "`port` is required"},
	{service(`ports: [{port: 0}]`), "from 1 to 65535"},
	{withContainer(`ports: {containerPort: 80}`), "must be a list"},
	{withContainer(`ports: [{name: http, containerPort: 80}, {name: http, containerPort: 81}]`), "listed twice"},
	{withContainer(`ports: [{name: prometheus-metrics, containerPort: 80}]`), "not a valid port name"},
	{withContainer(`env: [{name: DEBUG, value: true}]`), "must be a string"},
	{withContainer(`env: [{name: A, value: "1"}, {name: A, value: "2"}]`), ""},
	{withContainer(`env: [{name: A, value: x, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]`), "has both"},
	{withContainer(`env: [{name: A, value: "", valueFrom: {fieldRef: {fieldPath: metadata.name}}}]`), ""},
	{withContainer(`envFrom: [{secretRef: null, name: x}]`), "`name` is not a field"},
	{withContainer(`envFrom: [{secretRef: {}}]`), "names no ConfigMap or Secret"},
	{withContainer(`resources: {requests: {cpu: 1, memory: 1000M}, limits: {cpu: 1000m, memory: 1Gi}}`), ""},
	{withContainer(`resources: {requests: {memory: 1025Mi}, limits: {memory: 1Gi}}`), "above its limit"},
	{withContainer(`resources: {limits: {memory: 1GB}}`), "not a valid quantity"},
	{withContainer(`volumeMounts: [{name: date, mountPath: /d}]`), "does not have"},
	{withContainer(`volumeMounts: [{name: data, mountPath: /d}, {name: data, mountPath: /d}]`), "listed twice"},
	{withContainer(`livenessProbe: {tcpSocket: {port: 80}, httpGet: {port: 80}}`), "has both"},
	{withContainer(`stdin: yes`), ""},
	{withContainer(`stdin: "true"`), "must be true or false"},
	{deployment(`containers: [{name: web, image: a}], initContainers: [{name: web, image: b}]`), "listed twice"},
	{deployment(`containers: [{name: Web, image: a}]`), "not a valid container name"},
	{deployment(`containers: [{name: web, image: a}], restartPolicy: Never`), "must be `Always`"},
	{deployment(`containers: [{name: web, image: a}], volumes: [{name: a, emptyDir: {}, hostPath: {path: /a}}]`), "has both"},
	{strings.Replace(withContainer(``), "labels: {app: web}", "labels: {app: api}", 1), "its own pod template"},
	{strings.Replace(withContainer(``), "spec: {", "spec: {strategy: {type: Recreate, rollingUpdate: {maxSurge: 1}}, ", 1), "`Recreate`"},
	{withContainer(`imagePullPolicy: always`), "must be one of"},
	{withContainer(`imagePullPolicy: Always, env: [{name: A, value: "yes"}]`), ""},
	{withContainer(`env: [{name: A, value: yes}]`), "must be a string"},
	{strings.Replace(withContainer(``), "labels: {app: web}", "labels: {app: web, team: a b}", 1), "not a valid label value"},
	{withContainer(`readinessProbe: {periodSeconds: 5}`), "what to check"},
	{withContainer(`livenessProbe: {tcpSocket: {port: 80}, successThreshold: 2}`), "must be 1"},
	{withContainer(`readinessProbe: {tcpSocket: {port: 80}, successThreshold: 2}`), ""},
	{withContainer(`securityContext: {privileged: true, allowPrivilegeEscalation: false}`), "privileged container"},
	{withContainer(`env: [{name: A, valueFrom: {secretKeyRef: {name: a}}}]`), "`key` is required"},
	{deployment(`containers: [{name: web, image: a}], tolerations: [{key: a, operator: Exists, value: b}]`), "cannot have a `value`"},
	{deployment(`containers: [{name: web, image: a}], tolerations: [{key: a, operator: Exists, value: ""}]`), ""},
	{strings.Replace(withContainer(``), "selector: {matchLabels: {app: web}},", "", 1), "`selector` is required"},
	{strings.Replace(withContainer(``), "spec: {", "spec: {strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0%}}, ", 1), "both 0"},
	{strings.Replace(withContainer(``), "spec: {", "spec: {strategy: {rollingUpdate: {maxUnavailable: 0}}, ", 1), ""},
	{service(`selector: {app: web}`), "`ports` is required"},
	{service(`clusterIP: None`), ""},
	{service(`type: ExternalName, externalName: example.com`), ""},
	{service(`clusterIP: None, type: NodePort, ports: [{port: 80}]`), "cannot have `clusterIP: None`"},
	{service(`ports: [{name: web_1, port: 80}]`), "not a valid port name"},
	{service(`ports: [{name: prometheus-metrics, port: 80}]`), ""},
	{strings.Replace(service(`ports: [{port: 80}]`), "name: web", "name: web.shop", 1), "not a valid Service name"},
	{ingress(`rules: [{host: "https://example.com"}]`), "not a valid host"},
	{ingress(`rules: [{host: "*.example.com"}]`), ""},
	{ingress(`rules: [{http: {paths: [{path: api, pathType: ImplementationSpecific, backend: {service: {name: a, port: {name: a}}}}]}}]`), "start with `/`"},
	{ingress(`defaultBackend: {service: {name: a}}`), "`port` is required"},
	{ingress(`defaultBackend: {service: {name: a, port: {name: a, number: 80}}}`), "has both"},
	{ingress(`defaultBackend: {service: {name: a, port: {name: "", number: 80}}}`), ""},
	{`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web}, spec: {egress: [{to: [{ipBlock: {cidr: 10.0.0.1}}]}]}}`, "not a range"},
	{`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web}, spec: {egress: [{to: [{ipBlock: {cidr: 10.0.0.1/32}}]}]}}`, ""},
	{`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: web}, spec: {accessModes: [ReadWriteOnce]}}`, "`resources.requests.storage` is required"},
	{`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: web}, spec: {resources: {requests: {storage: 1Gi}}}}`, "`accessModes` is required"},
	{`{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {conf/a.yaml: a}}`, "not a valid key"},
	{cronJob("0 25 * * *"), "not a schedule"},
	{cronJob("*/5 1-3 * * MON"), ""},
	{`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 1, maxUnavailable: 1}}`, "has both"},
	{service(`type: Nodeport, ports: [{port: 80}]`), "must be one of"},
	{service(`ports: [{port: 80, protocol: tcp}]`), "must be one of"},
	{service(`ports: [{port: 80}]`), ""},
	{service(`ports: [{name: a, port: 53}, {name: b, port: 53, protocol: UDP}]`), ""},
	{service(`ports: [{name: a, port: 80}, {port: 443}]`), "each needs a name"},
	{service(`ports: [{name: a, port: 80}, {name: b, port: 80}]`), "listed twice"},
	{service(`ports: [{port: 80, targetPort: "8080"}]`), "needs a letter"},
	{service(`ports: [{port: 80, nodePort: 30080}]`), "cannot have a `nodePort`"},
	{`{apiVersion: v1, kind: ConfigMap, metadata: {name: web, label: {a: b}}}`, "not a field of ObjectMeta"},
	{`{apiVersion: v1, kind: ConfigMap, metadata: {name: my_app}}`, "not a valid name"},
	{`{apiVersion: v1, kind: ConfigMap, metadata: {name: web, labels: {url: "a/b"}}}`, "not a valid label value"},
	{`{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {PORT: 80}}`, "must be a string"},
	{`{apiVersion: v1, kind: Secret, metadata: {name: web}, data: {key: "not base64"}}`, "not base64"},
	{`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "system:web"}}`, ""},
	{`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: web}}`, "`roleRef` is required"},
	{`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: web}, roleRef: {kind: ClusterRole, name: view}}`, ""},
	{`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: web}, roleRef: {kind: Role, name: view}}`, "only a ClusterRole"},
	{`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: under_score}, spec: {minAvailable: 1}}`, ""},
	{`{apiVersion: batch/v1, kind: Job, metadata: {name: web}, spec: {template: {spec: {containers: [{name: a, image: a}]}}}}`, "`Never` or `OnFailure`"},
	{`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web},
		spec: {rules: [{http: {paths: [{path: /, backend: {service: {name: web, port: {number: 80}}}}]}}]}}`, "no `pathType`"},
	{`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
		spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minReplicas: 3, maxReplicas: 2}}`, "above `maxReplicas`"},
}

func faultsOf(t *testing.T, text string) []model.Fault {
	t.Helper()
	docs, fault := yamldoc.Parse([]byte(text))
	objects := manifest.Objects("k8s.yaml", docs)
	if fault != nil || len(objects) != 1 {
		t.Fatalf("%s is no object: %v", text, fault)
	}
	target := &model.Target{}
	Objects(target, objects)
	return target.Faults
}

func TestValidate(t *testing.T) {
	for _, v := range verdicts {
		faults := faultsOf(t, v.text)
		if v.cause == "" && len(faults) > 0 || v.cause != "" && (len(faults) != 1 || !strings.Contains(faults[0].Cause, v.cause)) {
			t.Errorf("%s\ngives %+v, want %q", v.text, faults, v.cause)
		}
	}
}

func TestValidateLeavesLaterSubstitutionsAlone(t *testing.T) {
	for _, text := range []string{
		withContainer(`ports: [{containerPort: "${PORT}"}], resources: {limits: {memory: "${MEMORY}"}}`),
		`{apiVersion: v1, kind: Secret, metadata: {name: APP_NAME}, data: {key: "ENC[AES256_GCM,data:x]"}, sops: {version: 3.9.0}}`,
		withContainer(`ports: [{containerPort: PORT}], resources: {limits: {memory: MEMORY_SIZE}}`),
		`{apiVersion: example.com/v1, kind: Widget, metadata: {name: web}, anything: {goes: here}}`,
	} {
		if faults := faultsOf(t, text); len(faults) > 0 {
			t.Errorf("%s\ngives %+v", text, faults)
		}
	}
}

func TestValidateChecksTheNamesOfKnownCustomKindsOnly(t *testing.T) {
	for group, want := range map[string]int{"argoproj.io": 1, "user.openshift.io": 0} {
		if faults := faultsOf(t, "{apiVersion: "+group+"/v1, kind: Thing, metadata: {name: myThing}}"); len(faults) != want {
			t.Errorf("%s gives %+v", group, faults)
		}
	}
}

func TestValidateKnowsWhereBuiltInKindsLive(t *testing.T) {
	for head, want := range map[string]int{"apiVersion: v1, kind: Deployment": 1, "apiVersion: v1, kind: configmap": 1, "apiVersion: serving.knative.dev/v1, kind: Service": 0} {
		if faults := faultsOf(t, "{"+head+", metadata: {name: web}}"); len(faults) != want {
			t.Errorf("%s gives %+v", head, faults)
		}
	}
}

func TestValidateWantsThePortOfAServiceBehindARoute(t *testing.T) {
	for backend, want := range map[string]int{"name: web": 1, "name: web, port: 80": 0, "name: web, group: example.com, kind: Bucket": 0} {
		route := "{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: web}, spec: {rules: [{backendRefs: [{" + backend + "}]}]}}"
		if faults := faultsOf(t, route); len(faults) != want {
			t.Errorf("%s gives %+v", backend, faults)
		}
	}
}
