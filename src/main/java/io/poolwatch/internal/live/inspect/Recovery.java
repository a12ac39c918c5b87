package io.poolwatch.internal.live.inspect;

import io.poolwatch.Loss;
import io.poolwatch.internal.live.ledger.LeaseView;
import java.util.List;
import java.util.Optional;

/** How the inspector learns that a framework has lost a connection, and how it gets a leaked one back. */
public interface Recovery {

    /** The loss that this holder's pipeline shows, if any, given all the pool's holders. It is asked in every round. */
    Optional<Loss> lossOf(LeaseView holder, List<LeaseView> holders);

    /** Says whether it was still a proven leak, and is now on its way back. */
    boolean reclaim(LeaseView leak);

    /** Asks for a garbage collection, which proves the leaks whose handles are unreachable. It may decline. */
    void askForCollection();
}
