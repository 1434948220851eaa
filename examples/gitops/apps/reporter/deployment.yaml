apiVersion: apps/v1
kind: Deployment
metadata:
  name: reporter
spec:
  selector:
    matchLabels: { app: reporter }
  template:
    metadata:
      labels: { app: reporter }
    spec:
      serviceAccountName: reporter
      containers:
        - name: reporter
          image: example.com/reporter:1.4.0
