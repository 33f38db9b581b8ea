# Sends a fifth of the traffic to the canary.
apiVersion: networking.istio.io/v1alpha3
kind: VirtualService
metadata:
  name: checkout
  namespace: shop
spec:
  hosts:
    - checkout.shop.svc.cluster.local
  http:
    - name: production
      route:
        - destination: { host: checkout, subset: stable }
          weight: 80
        - destination: { host: checkout, subset: canary }
          weight: 20
      retries:
        attempts: 3
        perTryTimeout: 2s
