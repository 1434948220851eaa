import { createPrivateKey, X509Certificate } from 'node:crypto';
import type { Certificates } from '../core/config/certificates.js';

export const CERTIFICATES: Certificates = {
  read(pem) {
    try {
      const certificate = new X509Certificate(pem);
      const { subject } = certificate.toLegacyObject() as { subject?: Record<string, string | string[] | undefined> };
      return {
        commonName: [subject?.CN ?? []].flat().at(-1),
        organisations: [subject?.O ?? []].flat(),
        validFrom: new Date(certificate.validFrom),
        validTo: new Date(certificate.validTo),
      };
    } catch {
      return undefined;
    }
  },
  isKeyOf(certificatePem, keyPem) {
    try {
      return new X509Certificate(certificatePem).checkPrivateKey(createPrivateKey(keyPem));
    } catch {
      return false;
    }
  },
};
