# Six nodes in two zones. For your own cluster: kubectl get nodes -o yaml
apiVersion: v1
kind: Node
metadata:
  name: node-1
  labels:
    topology.kubernetes.io/zone: east
status:
  allocatable: { cpu: '4', memory: 16Gi, pods: '110' }
---
apiVersion: v1
kind: Node
metadata:
  name: node-2
  labels:
    topology.kubernetes.io/zone: east
status:
  allocatable: { cpu: '4', memory: 16Gi, pods: '110' }
---
apiVersion: v1
kind: Node
metadata:
  name: node-3
  labels:
    topology.kubernetes.io/zone: east
status:
  allocatable: { cpu: '4', memory: 16Gi, pods: '110' }
---
apiVersion: v1
kind: Node
metadata:
  name: node-4
  labels:
    topology.kubernetes.io/zone: west
status:
  allocatable: { cpu: '4', memory: 16Gi, pods: '110' }
---
apiVersion: v1
kind: Node
metadata:
  name: node-5
  labels:
    topology.kubernetes.io/zone: west
status:
  allocatable: { cpu: '4', memory: 16Gi, pods: '110' }
---
apiVersion: v1
kind: Node
metadata:
  name: node-6
  labels:
    topology.kubernetes.io/zone: west
status:
  allocatable: { cpu: '4', memory: 16Gi, pods: '110' }
