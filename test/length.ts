/** How long a loop is. CI runs it in full, and `npm test` elsewhere makes the same assertions on a shorter one. */
export const lengthOf = ({ full, quick }) => (process.env.HOLDALL_TEST_ALL ? full : quick);
