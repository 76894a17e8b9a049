/* The faults that can be planted. Includes nothing, so that GPU kernels can use it. */
#ifndef ATOMBURN_FAULT_H_
#define ATOMBURN_FAULT_H_

/* A set of faults is a mask with bit (1 << fault) for each member. */
enum AtomburnFault {
  ATOMBURN_FAULT_NONE,
  ATOMBURN_FAULT_LOST,       /* The reply is right, but nothing is written. */
  ATOMBURN_FAULT_DOUBLED,    /* The operation runs twice and is answered once. */
  ATOMBURN_FAULT_NONATOMIC,  /* Another write lands between the read and the write. */
  ATOMBURN_FAULT_STALE,      /* An earlier value is read. */
  ATOMBURN_FAULT_BITFLIP,    /* One bit of a reply or a payload is inverted. */
  ATOMBURN_FAULT_MISROUTED,  /* Two replies, or two pieces of a payload, change places. */
  ATOMBURN_FAULT_BYTESWAP,   /* Bytes arrive in reverse order. */
  ATOMBURN_FAULT_TRUNCATED,  /* Only the low half of a reply, or the start of a payload, arrives. */
  ATOMBURN_FAULT_WRONG_OP,   /* Another operation runs than the one asked for. */
  ATOMBURN_FAULT_NEIGHBOUR,  /* A byte beside the target changes. */
  ATOMBURN_FAULT_EARLY_FLAG, /* The flag is raised before the payload is complete. */
  ATOMBURN_FAULT_ECHO,       /* The reply is the operand. */
  ATOMBURN_FAULT_UNSIGNED,   /* Signed values are compared as unsigned ones. */
  ATOMBURN_FAULT_LOST_PAIR,  /* Two XORs are lost, which cancel if their operands are equal. */
  /* The worker plants these two itself: no plugin sees them. */
  ATOMBURN_FAULT_HANG,
  ATOMBURN_FAULT_CRASH
};

#endif /* ATOMBURN_FAULT_H_ */
