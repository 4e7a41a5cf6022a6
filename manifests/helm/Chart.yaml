apiVersion: v2
name: holdfast
description: Protects Kubernetes fields that must not change
version: 0.1.0
appVersion: 0.1.0
