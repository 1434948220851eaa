export interface Certificate {
  readonly commonName: string | undefined;
  readonly organisations: readonly string[];
  readonly validFrom: Date;
  readonly validTo: Date;
}

/** The port through which the core reads X.509 certificates. */
export interface Certificates {
  /** Nothing, if the text holds no PEM certificate. */
  read(pem: string): Certificate | undefined;
  isKeyOf(certificatePem: string, keyPem: string): boolean;
}
