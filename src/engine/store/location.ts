/** A URL or connection string, perhaps mistyped. Taken for a path it would be created, and shown with its password. */
export const looksLikeAddress = (location: string): boolean => /:\/\/|^\s*postgres(ql)?:|password=/i.test(location);
