# Only the job's own pods may connect to its scheduler and workers.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: dgraphon
spec:
  podSelector: &members
    matchLabels:
      dask.org/cluster-name: dgraphon
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: *members
