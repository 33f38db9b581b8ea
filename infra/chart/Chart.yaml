apiVersion: v2
name: spoor
description: git log for a Kubernetes fleet
type: application
version: 0.1.0
appVersion: 0.1.0
