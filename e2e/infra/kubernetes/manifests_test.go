// Package kubernetes checks deploy/kubernetes against the API's own types. It is a module of its own, so that the
// product does not depend on them.
package kubernetes

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apps "k8s.io/api/apps/v1"
	autoscaling "k8s.io/api/autoscaling/v2"
	core "k8s.io/api/core/v1"
	policy "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// decode refuses unknown kinds, and fields that are unknown, repeated or of the wrong type.
func decode(document []byte) (runtime.Object, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(apps.AddToScheme(scheme), autoscaling.AddToScheme(scheme), core.AddToScheme(scheme), policy.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return runtime.Decode(serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDeserializer(), document)
}

// only returns a service's one object of a kind, once every manifest has been decoded.
func only[Kind runtime.Object](t *testing.T, service string) Kind {
	t.Helper()
	paths, err := filepath.Glob("../../../deploy/kubernetes/*")
	require.NoError(t, err)
	var found []Kind
	for _, path := range paths {
		file, err := os.Open(path)
		require.NoError(t, err)
		defer file.Close()
		for documents := yaml.NewYAMLReader(bufio.NewReader(file)); ; {
			document, err := documents.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			require.NoError(t, err)
			object, err := decode(document)
			require.NoError(t, err, path)
			if match, ok := object.(Kind); ok && filepath.Base(path) == service+".yaml" {
				found = append(found, match)
			}
		}
	}
	require.Len(t, found, 1)
	return found[0]
}

func requirePort(t *testing.T, container core.Container, name intstr.IntOrString, number int32) {
	t.Helper()
	require.Contains(t, container.Ports, core.ContainerPort{Name: name.String(), ContainerPort: number})
}

func TestAMisspeltFieldIsRefused(t *testing.T) {
	_, err := decode([]byte("apiVersion: apps/v1\nkind: Deployment\nspec: {Replicas: 2}"))
	require.ErrorContains(t, err, `unknown field "spec.Replicas"`)
}

func TestServicesAreProbedConfinedAndProtectedFromDisruption(t *testing.T) {
	for _, service := range []string{"receiver", "worker"} {
		deployment := only[*apps.Deployment](t, service)
		pod, labels := deployment.Spec.Template.Spec, deployment.Spec.Template.Labels
		container := pod.Containers[0]
		require.Equal(t, []string{service}, container.Command)
		require.Equal(t, labels, deployment.Spec.Selector.MatchLabels)
		require.Equal(t, labels, only[*policy.PodDisruptionBudget](t, service).Spec.Selector.MatchLabels)

		for probe, path := range map[*core.Probe]string{
			container.StartupProbe: "/healthz", container.LivenessProbe: "/healthz", container.ReadinessProbe: "/readyz",
		} {
			require.Equal(t, path, probe.HTTPGet.Path)
			requirePort(t, container, probe.HTTPGet.Port, 9090)
		}
		for _, mount := range container.VolumeMounts {
			require.True(t, slices.ContainsFunc(pod.Volumes, func(v core.Volume) bool { return v.Name == mount.Name }), mount.Name)
		}
		require.True(t, *pod.SecurityContext.RunAsNonRoot)
		require.True(t, *container.SecurityContext.ReadOnlyRootFilesystem)
		require.False(t, *container.SecurityContext.AllowPrivilegeEscalation)
	}
}

func TestGracePeriodsCoverTheDrain(t *testing.T) {
	const answerWait, defaultTimeout, drainMargin = 15 * time.Second, 30 * time.Second, 10 * time.Second
	grace := func(pod core.PodSpec) time.Duration {
		return time.Duration(*pod.TerminationGracePeriodSeconds) * time.Second
	}
	receiver := only[*apps.Deployment](t, "receiver").Spec.Template.Spec
	variable := receiver.Containers[0].Env[0]
	require.Equal(t, "HOOKONCE_DRAIN_DELAY", variable.Name)
	delay, err := time.ParseDuration(variable.Value)
	require.NoError(t, err)

	require.Greater(t, grace(receiver), delay+answerWait)
	require.Greater(t, grace(only[*apps.Deployment](t, "worker").Spec.Template.Spec), defaultTimeout+drainMargin)
}

func TestTheServiceExposesHooksAlone(t *testing.T) {
	service, pod := only[*core.Service](t, "receiver"), only[*apps.Deployment](t, "receiver").Spec.Template
	require.Equal(t, pod.Labels, service.Spec.Selector)
	require.Len(t, service.Spec.Ports, 1)
	requirePort(t, pod.Spec.Containers[0], service.Spec.Ports[0].TargetPort, 8080)
}

func TestWorkersScaleOnTheBacklog(t *testing.T) {
	scaler, workers := only[*autoscaling.HorizontalPodAutoscaler](t, "worker").Spec, only[*apps.Deployment](t, "worker")
	require.Equal(t, workers.Name, scaler.ScaleTargetRef.Name)
	require.Equal(t, "hookonce_backlog_jobs", scaler.Metrics[0].External.Metric.Name)
	require.Nil(t, workers.Spec.Replicas, "each apply would undo the scaling")
}
